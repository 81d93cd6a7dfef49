parley_test(reservations parley_reservations
  agents_test.cpp departures_test.cpp examples_test.cpp properties_test.cpp requests_test.cpp)
set_target_properties(reservations_tests PROPERTIES UNITY_BUILD ON)
