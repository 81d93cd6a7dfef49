parley_library(htcondor
  ads.cpp impossible.cpp requests.cpp settings.cpp significant.cpp
  pending.cpp slot_memory.cpp slot_table.cpp
  decision.cpp leftovers.cpp offers.cpp placed.cpp refusals.cpp regroup.cpp
  collector_client.cpp conversation.cpp pool.cpp schedds.cpp)
target_link_libraries(parley_htcondor PUBLIC parley_wire Parley::collector)
# These files are small beside the headers that they all read.
set_target_properties(parley_htcondor PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
