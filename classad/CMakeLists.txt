find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)

add_subdirectory(grammar)

parley_library(classad
  ad.cpp
  evaluate.cpp
  expr.cpp
  forms.cpp
  literals.cpp
  name.cpp
  name_budget.cpp
  parse.cpp
  times.cpp
  unparse.cpp
  value.cpp
  evaluation/containers.cpp
  evaluation/evaluation.cpp
  evaluation/lookup.cpp
  evaluation/operators.cpp
  evaluation/patterns.cpp
  functions/conversions.cpp
  functions/dates.cpp
  functions/environment.cpp
  functions/function.cpp
  functions/lists.cpp
  functions/numbers.cpp
  functions/reflection.cpp
  functions/regexps.cpp
  functions/string_lists.cpp
  functions/strings.cpp
  functions/versions.cpp
  grammar/source.cpp
  grammar/spelling.cpp
  support/error.cpp
  support/json.cpp
  support/parallel.cpp
  support/phrases.cpp
  support/slips.cpp
  support/text.cpp
  support/unicode.cpp)
target_link_libraries(parley_classad PUBLIC Boost::headers fmt::fmt Threads::Threads)
target_link_libraries(parley_classad PRIVATE
  $<BUILD_INTERFACE:parley_grammar> ${ANTLR4_LIBRARY} ${PCRE2_LIBRARY})
target_include_directories(parley_classad SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
# ANTLR's headers take u8 literals for plain strings.
set_source_files_properties(parse.cpp PROPERTIES
  COMPILE_OPTIONS -fno-char8_t SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(io)
