# Runs the real program: single commands, servers and workers.
add_library(parley_test_processes STATIC browser.cpp live_pool.cpp run.cpp)
target_link_libraries(parley_test_processes PUBLIC parley_http parley_test_support)
target_compile_definitions(parley_test_processes PUBLIC PARLEY_PROGRAM="$<TARGET_FILE:parley>")
target_compile_options(parley_test_processes PRIVATE -O0)
parley_compile_options(parley_test_processes)

parley_test(tools "parley_commands;parley_test_processes"
  eval_test.cpp
  frame_test.cpp
  help_test.cpp
  manual.cpp
  manual_test.cpp
  negotiate_test.cpp
  reports_test.cpp
)
add_dependencies(tools_tests parley)

parley_test(books "parley_cli;parley_test_processes" config_check_test.cpp usage_period_test.cpp)
add_dependencies(books_tests parley)

parley_test(live parley_test_processes http_test.cpp live_access_test.cpp live_commands_test.cpp)
add_dependencies(live_tests parley)

parley_test(pages "parley_pages;parley_test_processes"
  dashboard_test.cpp figures_test.cpp pages_test.cpp)
add_dependencies(pages_tests parley)

parley_test(input "parley_collector;parley_test_processes"
  limits_test.cpp server_limits_test.cpp slips_test.cpp)
add_dependencies(input_tests parley)

parley_test(why parley_test_processes why_test.cpp)
add_dependencies(why_tests parley)

parley_test(machines parley_test_processes machines_test.cpp)
add_dependencies(machines_tests parley)

add_library(shifted_clock MODULE ../support/shifted_clock.cpp)
parley_compile_options(shifted_clock)

parley_test(keeping parley_test_processes keeping_test.cpp)
target_compile_definitions(keeping_tests PRIVATE SHIFTED_CLOCK="$<TARGET_FILE:shifted_clock>")
add_dependencies(keeping_tests parley shifted_clock)

parley_test(reserve parley_test_processes reserve_test.cpp)
add_dependencies(reserve_tests parley)

add_executable(reserve_bench EXCLUDE_FROM_ALL
  ../bench/reserve_bench.cpp ../support/scratch.cpp run.cpp)
target_link_libraries(reserve_bench PRIVATE parley_collector)
target_compile_definitions(reserve_bench PRIVATE
  PARLEY_PROGRAM="$<TARGET_FILE:parley>" PARLEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(reserve_bench parley)
parley_compile_options(reserve_bench)

parley_test(simulate "parley_accountant;parley_test_processes"
  simulate_bookings_test.cpp simulate_placement_test.cpp simulate_test.cpp
  wide_jobs_test.cpp)
add_dependencies(simulate_tests parley)

parley_test(worker "parley_worker;parley_test_processes"
  crash_test.cpp worker_rules_test.cpp worker_test.cpp)
add_dependencies(worker_tests parley)

add_executable(live_bench EXCLUDE_FROM_ALL ../bench/live_bench.cpp)
target_link_libraries(live_bench PRIVATE parley_test_processes)
parley_compile_options(live_bench)
add_dependencies(live_bench parley)

add_test(NAME includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_includes_test)
add_test(NAME demo COMMAND ${PROJECT_SOURCE_DIR}/tools/example/tour $<TARGET_FILE:parley>)
