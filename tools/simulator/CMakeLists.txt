parley_library(simulator
  booking_use.cpp bookings.cpp cadence.cpp comparison.cpp empty_machines.cpp hosts.cpp jobs.cpp
  promises.cpp replay.cpp summary.cpp
  workload/daemon_jobs.cpp workload/history.cpp workload/job_ads.cpp workload/ledger.cpp
  workload/orders.cpp workload/read.cpp workload/swf.cpp workload/workload.cpp)
target_link_libraries(parley_simulator PUBLIC parley_live)
# These files are small beside the headers that they all read.
set_target_properties(parley_simulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
