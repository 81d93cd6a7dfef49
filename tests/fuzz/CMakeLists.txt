option(PARLEY_FUZZ "Link the fuzz targets with libFuzzer, as tools/fuzz does" OFF)

set(shared entry.cpp target.cpp ../support/scratch.cpp)
add_compile_definitions(PARLEY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# An ordinary build has every target in one program, which runs them on their seeds.
add_executable(fuzz_replay replay.cpp ${shared})
target_link_libraries(fuzz_replay PRIVATE Boost::json)
target_compile_options(fuzz_replay PRIVATE -O0)
set_target_properties(fuzz_replay PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
parley_compile_options(fuzz_replay)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_test(NAME fuzz_seeds COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${seeds})
add_test(NAME fuzz COMMAND fuzz_replay ${seeds})
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP seeds)
set_tests_properties(fuzz PROPERTIES FIXTURES_REQUIRED seeds)

if(PARLEY_FUZZ)
  add_library(fuzz_entry OBJECT ${shared})
  target_link_libraries(fuzz_entry PUBLIC parley_classad Boost::json)
  # Only the coverage of the libraries should steer the search.
  target_compile_options(fuzz_entry PUBLIC -O0 -fno-sanitize=fuzzer-no-link,undefined)
  target_link_options(fuzz_entry INTERFACE -fsanitize=fuzzer)
endif()

# parley_fuzz(NAME LIBRARY...) adds the target in NAME.cpp. seeds.py gives it its first inputs.
function(parley_fuzz name)
  target_sources(fuzz_replay PRIVATE ${name}.cpp)
  target_link_libraries(fuzz_replay PRIVATE ${ARGN})
  if(PARLEY_FUZZ)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_entry ${ARGN})
  endif()
endfunction()

parley_fuzz(expression parley_classad)
parley_fuzz(ads parley_classad Boost::iostreams)
parley_fuzz(submit parley_config)
parley_fuzz(config parley_live parley_worker)
parley_fuzz(pool parley_simulator)
parley_fuzz(messages parley_cli parley_collector parley_http)
parley_fuzz(server parley_server)
parley_fuzz(wire parley_wire)
