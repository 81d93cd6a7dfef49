# Not every distribution ships the runtime's CMake package.
find_path(ANTLR4_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(ANTLR4_LIBRARY antlr4-runtime REQUIRED)
find_program(ANTLR4 antlr4 REQUIRED)

execute_process(COMMAND ${ANTLR4} OUTPUT_VARIABLE antlr_usage COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "Version ([0-9]+\\.[0-9]+)" _ "${antlr_usage}")
set(generator_version ${CMAKE_MATCH_1})
file(REAL_PATH ${ANTLR4_LIBRARY} runtime_file)
string(REGEX MATCH "\\.so\\.([0-9]+\\.[0-9]+)" _ "${runtime_file}")
set(runtime_version ${CMAKE_MATCH_1})

# Generators and runtimes from 4.7 to 4.9 work together. From 4.10 on they must agree.
if(NOT generator_version VERSION_EQUAL runtime_version AND
   NOT "${generator_version} ${runtime_version}" MATCHES "^4\\.[7-9] 4\\.[7-9]$")
  message(FATAL_ERROR "The ANTLR generator (${generator_version}) does not fit the runtime "
                      "(${runtime_version}). Install both at one version.")
endif()

set(generated ClassAdLexer.cpp ClassAdLexer.h ClassAdParser.cpp ClassAdParser.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${ANTLR4} -Werror -Dlanguage=Cpp -no-listener -package parley_grammar
          -Xexact-output-dir -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/ClassAd.g4
  DEPENDS ClassAd.g4
  COMMENT "Generating the ClassAd parser")

add_custom_target(parley_grammar_sources DEPENDS ${generated})
add_library(parley_grammar OBJECT ${generated})
add_dependencies(parley_grammar parley_grammar_sources)
set_target_properties(parley_grammar PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(parley_grammar PRIVATE -w -fno-char8_t)
target_include_directories(parley_grammar SYSTEM PUBLIC
  ${CMAKE_CURRENT_BINARY_DIR} ${ANTLR4_INCLUDE_DIR})
target_link_libraries(parley_grammar PUBLIC ${ANTLR4_LIBRARY})

# One of ANTLR 4.9's headers, which the parser does not use, is ill-formed to Clang. Hide it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND runtime_version VERSION_LESS 4.10)
  file(CONFIGURE OUTPUT empty.h CONTENT "")
  file(CONFIGURE OUTPUT overlay.yaml CONTENT "{version: 0, roots: [{type: file,
    name: '${ANTLR4_INCLUDE_DIR}/misc/InterpreterDataReader.h',
    external-contents: '${CMAKE_CURRENT_BINARY_DIR}/empty.h'}]}")
  target_compile_options(parley_grammar PUBLIC
    "SHELL:-ivfsoverlay ${CMAKE_CURRENT_BINARY_DIR}/overlay.yaml")
endif()
