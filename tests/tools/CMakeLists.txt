parley_test(tools parley_cli
  eval_test.cpp
  frame_test.cpp
  reports_test.cpp
  run.cpp
)
target_compile_definitions(tools_tests PRIVATE PARLEY_PROGRAM="$<TARGET_FILE:parley>")
add_dependencies(tools_tests parley)
