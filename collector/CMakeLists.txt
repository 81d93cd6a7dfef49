parley_library(collector
  ad_store.cpp fields.cpp misquotes.cpp placement_protocol.cpp
  plan_reports.cpp plan_requests.cpp plan_tables.cpp protocol.cpp
  usage_protocol.cpp)
target_link_libraries(parley_collector PUBLIC Parley::reservations)

if(PARLEY_TOOLS)
  add_subdirectory(htcondor/wire)
  add_subdirectory(htcondor)
  add_subdirectory(http)
  add_subdirectory(pages)
  add_subdirectory(live)
  add_subdirectory(server)
  add_subdirectory(htcondor/seat)
endif()
