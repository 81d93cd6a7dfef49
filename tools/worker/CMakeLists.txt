parley_library(worker
  account.cpp claims.cpp hardware.cpp job_process.cpp launch.cpp link.cpp offer.cpp
  pressure.cpp process_tree.cpp supervised_job.cpp supervisor.cpp system.cpp worker.cpp)
target_link_libraries(parley_worker
  PUBLIC parley_collector parley_http
  PRIVATE parley_event_log Threads::Threads)
# The files are small, and their headers cost more than they do.
set_target_properties(parley_worker PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
