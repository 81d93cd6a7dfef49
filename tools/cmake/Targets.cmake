function(parley_compile_options target)
  # No fused multiply-add: a plan must not depend on the processor.
  target_compile_options(${target} PRIVATE
    -ffp-contract=off
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Wnon-virtual-dtor
    -Wno-sign-conversion -Wno-missing-field-initializers
    # From g++ 13 on, this suspects any reference that a temporary returns.
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_GREATER_EQUAL:$<CXX_COMPILER_VERSION>,13>>:-Wno-dangling-reference>
    $<$<BOOL:${PARLEY_WERROR}>:-Werror>)
  # conda-forge's jemalloc replaces free but not aligned_alloc, so Asio must not pair the two.
  target_compile_definitions(${target} PRIVATE BOOST_ASIO_DISABLE_STD_ALIGNED_ALLOC)
endfunction()

# parley_library(NAME SOURCE...) defines parley_NAME, also known as Parley::NAME.
function(parley_library name)
  add_library(parley_${name} STATIC ${ARGN})
  add_library(Parley::${name} ALIAS parley_${name})
  set_target_properties(parley_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(parley_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(parley_${name} PUBLIC cxx_std_20)
  parley_compile_options(parley_${name})
endfunction()
