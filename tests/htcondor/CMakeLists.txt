add_subdirectory(cycle)

# These run HTCondor's own daemons, and are skipped without them; see real_pool.h.
parley_test(real_pool parley_test_processes real_cycle_test.cpp real_pool.cpp real_pool_test.cpp)
add_dependencies(real_pool_tests parley)
set_tests_properties(real_pool PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(wire)
