parley_test(collector parley_live
  bookings_test.cpp chaos_test.cpp claims_test.cpp clock_test.cpp formats_test.cpp
  machines_test.cpp placement_admission_test.cpp placement_test.cpp queue_test.cpp)
set_target_properties(collector_tests PROPERTIES UNITY_BUILD ON)
