parley_library(event_log event_log.cpp)
target_link_libraries(parley_event_log PUBLIC Parley::classad)
