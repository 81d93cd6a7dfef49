find_package(Catch2 2.13 REQUIRED)

add_library(parley_test_support STATIC support/main.cpp support/scratch.cpp)
target_include_directories(parley_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(parley_test_support PUBLIC Catch2::Catch2 Boost::json fmt::fmt)
target_compile_definitions(parley_test_support PUBLIC
  CATCH_CONFIG_FAST_COMPILE PARLEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(parley_test_support PRIVATE -O0)
# So that a program with a main of its own can use the rest.
set_target_properties(parley_test_support PROPERTIES UNITY_BUILD OFF)
parley_compile_options(parley_test_support)

# parley_test(NAME LIBRARY SOURCE...) defines the program NAME_tests.
function(parley_test name library)
  add_executable(${name}_tests ${ARGN})
  target_link_libraries(${name}_tests PRIVATE ${library} parley_test_support)
  # Optimising Catch2's macros takes longer than running them.
  target_compile_options(${name}_tests PRIVATE -O0)
  parley_compile_options(${name}_tests)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

add_subdirectory(classad)
add_subdirectory(config)
add_subdirectory(accountant)
add_subdirectory(negotiator)
add_subdirectory(collector)
add_subdirectory(tools)
add_subdirectory(fuzz)
add_subdirectory(package)
add_subdirectory(htcondor)
