parley_library(reservations
  agents.cpp average.cpp definition.cpp desk.cpp follower.cpp holds.cpp inventory.cpp load.cpp
  planner.cpp plans.cpp replanner.cpp reservation.cpp resources.cpp room.cpp search.cpp)
target_link_libraries(parley_reservations PUBLIC parley_negotiator)
# These files are small beside the headers that they all read.
set_target_properties(parley_reservations PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
