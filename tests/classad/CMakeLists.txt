parley_test(classad parley_classad evaluate_test.cpp syntax_test.cpp)

add_subdirectory(io)
