cmake_minimum_required(VERSION 3.25)
# -O3 takes longer to compile, and makes g++ 12 warn of faults that are not there.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags for a Release build")
project(Parley VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A matchmaking negotiator for batch pools")

include(CMakeDependentOption)
option(PARLEY_TOOLS "Build the parley program, and not only the libraries" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(PARLEY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} PARLEY_TOOLS OFF)
option(PARLEY_WERROR "Treat compiler warnings as errors" OFF)
option(PARLEY_JEMALLOC "Give the parley program jemalloc; sanitizers need this off" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS iostreams json)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

include(GNUInstallDirs)
include(tools/cmake/Targets.cmake)

# Each folder is one library and uses only those before it.
add_subdirectory(classad)
add_subdirectory(config)
add_subdirectory(accountant)
add_subdirectory(negotiator)
add_subdirectory(collector)
if(PARLEY_TOOLS)
  add_subdirectory(tools)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(tools/cmake/InstallLibraries.cmake)
endif()

if(PARLEY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
