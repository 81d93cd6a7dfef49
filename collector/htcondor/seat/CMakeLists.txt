parley_library(seat
  accounting_ads.cpp authorisation.cpp books.cpp command_port.cpp commands.cpp daemon.cpp
  errands.cpp inheritance.cpp inquiry.cpp network.cpp own_ads.cpp pacer.cpp priority_sources.cpp seat_pool.cpp
  settings.cpp shadow.cpp sighting.cpp steward.cpp this_host.cpp userprio_script.cpp)
target_link_libraries(parley_seat PUBLIC parley_htcondor parley_server parley_wire)
target_compile_definitions(parley_seat PRIVATE PARLEY_VERSION="${PROJECT_VERSION}")
# These files are small beside the headers that they all read.
set_target_properties(parley_seat PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
