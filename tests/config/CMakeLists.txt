parley_test(config parley_config language_test.cpp policy_test.cpp)
parley_test(submit parley_config submit_test.cpp)
