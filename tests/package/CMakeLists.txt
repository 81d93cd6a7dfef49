add_test(NAME installed_program
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/program_test ${PROJECT_BINARY_DIR})
add_test(NAME installed_libraries
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libraries_test ${PROJECT_BINARY_DIR})
set_tests_properties(installed_libraries PROPERTIES
  ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
