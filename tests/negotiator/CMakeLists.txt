# The naive negotiator and the random pools. They need no Catch2, so they are optimised.
add_library(parley_oracle STATIC
  oracle/checks.cpp oracle/class_offers.cpp oracle/filters.cpp oracle/guests.cpp oracle/naive.cpp
  oracle/offers.cpp oracle/phrases.cpp oracle/pool.cpp oracle/random_pool.cpp
  oracle/random_wishes.cpp oracle/reader.cpp oracle/scores.cpp oracle/shares.cpp
  oracle/simulation.cpp oracle/slots.cpp)
target_link_libraries(parley_oracle PUBLIC parley_negotiator)
parley_compile_options(parley_oracle)

parley_test(negotiator parley_oracle
  conformance_test.cpp examples_test.cpp promised_test.cpp properties_test.cpp recipes_test.cpp)
parley_test(placement parley_oracle placement_cases_test.cpp placement_properties_test.cpp)
parley_test(sleep parley_oracle sleep_test.cpp)
parley_test(placement_inputs parley_negotiator daemons_test.cpp placement_inputs_test.cpp)

add_executable(sleep_bench EXCLUDE_FROM_ALL ../bench/sleep_bench.cpp)
target_link_libraries(sleep_bench PRIVATE parley_oracle)
parley_compile_options(sleep_bench)

add_subdirectory(reservations)
