add_subdirectory(grammar)

parley_library(classad
  ad.cpp expr.cpp forms.cpp literals.cpp name.cpp parse.cpp times.cpp unparse.cpp value.cpp
  grammar/source.cpp grammar/spelling.cpp
  support/error.cpp support/parallel.cpp support/text.cpp)
target_link_libraries(parley_classad PUBLIC Boost::headers fmt::fmt Threads::Threads)
target_link_libraries(parley_classad PRIVATE parley_grammar)
# ANTLR's headers take u8 literals for plain strings.
set_source_files_properties(parse.cpp PROPERTIES
  COMPILE_OPTIONS -fno-char8_t SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(io)
