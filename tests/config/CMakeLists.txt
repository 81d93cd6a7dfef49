parley_test(config parley_config language_test.cpp policy_test.cpp)
