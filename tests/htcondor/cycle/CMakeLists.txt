parley_test(htcondor_cycle "parley_htcondor;parley_test_processes"
  conversation_test.cpp decision_test.cpp fake_pool.cpp survey_test.cpp)
add_dependencies(htcondor_cycle_tests parley)
