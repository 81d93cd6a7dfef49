find_package(CLI11 2.1 REQUIRED)

add_subdirectory(event_log)
add_subdirectory(simulator)
add_subdirectory(worker)

# What the commands share: options, messages, tables and JSON.
parley_library(cli
  cli/command.cpp
  cli/csv.cpp
  cli/output.cpp
  cli/reports.cpp
  cli/table.cpp
  cli/times.cpp)
target_link_libraries(parley_cli PUBLIC parley_accountant Boost::json PRIVATE CLI11::CLI11)
# Optimising CLI11 takes long, and gains nothing. With -O0, though, the linker would hand this
# file's slow copies of the standard library's inline functions to the whole program.
set_source_files_properties(cli/command.cpp PROPERTIES
  COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS PARLEY_VERSION="${PROJECT_VERSION}")

parley_library(commands
  cli/admin.cpp
  cli/advertise.cpp
  cli/backup.cpp
  cli/books.cpp
  cli/command_list.cpp
  cli/config.cpp
  cli/config_check.cpp
  cli/config_pool.cpp
  cli/dashboard.cpp
  cli/eval.cpp
  cli/history.cpp
  cli/history_filter.cpp
  cli/job_actions.cpp
  cli/job_edits.cpp
  cli/job_id.cpp
  cli/ledger_options.cpp
  cli/listing.cpp
  cli/live_submit.cpp
  cli/machines.cpp
  cli/negotiate.cpp
  cli/negotiate_pool.cpp
  cli/plan_report.cpp
  cli/pool_client.cpp
  cli/pool_options.cpp
  cli/progress.cpp
  cli/queue.cpp
  cli/queue_tables.cpp
  cli/quotas.cpp
  cli/rebalance.cpp
  cli/reserve.cpp
  cli/reserve_definition.cpp
  cli/reserve_report.cpp
  cli/serve.cpp
  cli/shadow.cpp
  cli/simulate.cpp
  cli/simulate_json.cpp
  cli/simulate_tables.cpp
  cli/snapshot_options.cpp
  cli/snapshot_plans.cpp
  cli/status.cpp
  cli/status_machines.cpp
  cli/submit.cpp
  cli/unknown_bookings.cpp
  cli/usage.cpp
  cli/usage_period.cpp
  cli/usage_period_report.cpp
  cli/usage_report.cpp
  cli/usage_terms.cpp
  cli/wait.cpp
  cli/why.cpp
  cli/why_report.cpp
  cli/worker.cpp
)
target_link_libraries(parley_commands PUBLIC
  parley_cli
  parley_collector
  parley_event_log
  parley_htcondor
  parley_http
  parley_pages
  parley_seat
  parley_server
  parley_simulator
  parley_worker
)

add_executable(parley cli/main.cpp)
target_link_libraries(parley PRIVATE parley_commands)
set_target_properties(parley PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
parley_compile_options(parley)

if(PARLEY_JEMALLOC)
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(parley PRIVATE ${JEMALLOC_LIBRARY})
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(package)
endif()
