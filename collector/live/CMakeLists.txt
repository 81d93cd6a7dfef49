parley_library(live
  admission.cpp claiming.cpp clock_jump.cpp daemon_keeper.cpp dismissing.cpp gangs.cpp inquiry.cpp
  lifecycle.cpp
  listing.cpp machines.cpp marking.cpp marks.cpp matchmaker.cpp placing.cpp plan_keeper.cpp pool.cpp
  queue.cpp reasons.cpp reserving.cpp settings.cpp slot_ads.cpp slots.cpp stocks.cpp storable.cpp
  store.cpp survey.cpp usage.cpp users.cpp)
target_link_libraries(parley_live PUBLIC parley_collector)
# These files are small beside the headers that they all read.
set_target_properties(parley_live PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
