add_subdirectory(cycle)

parley_test(seat "parley_seat;parley_test_processes"
  seat_books_test.cpp seat_serve_test.cpp seat_test.cpp seat_views_test.cpp)
target_compile_definitions(seat_tests PRIVATE SHIFTED_CLOCK="$<TARGET_FILE:shifted_clock>")
add_dependencies(seat_tests parley shifted_clock)
set_target_properties(seat_tests PROPERTIES UNITY_BUILD ON)

# These run HTCondor's own daemons, and are skipped without them; see real_pool.h.
parley_test(real_pool parley_test_processes
  real_cycle_test.cpp real_pool.cpp real_pool_test.cpp seat_real_test.cpp seat_switch_test.cpp)
add_dependencies(real_pool_tests parley)
set_tests_properties(real_pool PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(wire)
