parley_library(config
  configuration.cpp defaults.cpp groups.cpp knob_reader.cpp local_files.cpp make_policy.cpp
  policy.cpp unhonoured.cpp
  macro/conditionals.cpp macro/expander.cpp macro/file_parts.cpp macro/functions.cpp
  macro/host.cpp macro/interpreter.cpp macro/lines.cpp macro/statement.cpp macro/syntax.cpp
  macro/table.cpp macro/templates.cpp)
target_link_libraries(parley_config PUBLIC parley_classad)
