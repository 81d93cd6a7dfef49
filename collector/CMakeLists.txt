add_subdirectory(http)
add_subdirectory(pages)

parley_library(collector ad_store.cpp fields.cpp protocol.cpp usage_protocol.cpp)
target_link_libraries(parley_collector PUBLIC Parley::negotiator)

add_subdirectory(live)
add_subdirectory(server)
