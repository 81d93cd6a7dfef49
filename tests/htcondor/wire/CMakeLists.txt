parley_test(wire parley_wire inputs_test.cpp loopback_test.cpp messages_test.cpp recorded_test.cpp)
set_target_properties(wire_tests PROPERTIES UNITY_BUILD ON)

target_sources(real_pool_tests PRIVATE real_test.cpp)
target_link_libraries(real_pool_tests PRIVATE parley_wire)
