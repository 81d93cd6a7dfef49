cmake_minimum_required(VERSION 3.25)
project(Match LANGUAGES CXX)

set(PARLEY_URL "" CACHE STRING "Parley's git repository; if empty, an installed Parley is used")
set(PARLEY_TAG main CACHE STRING "The branch, tag or commit to take from it")

if(PARLEY_URL)
  include(FetchContent)
  FetchContent_Declare(Parley GIT_REPOSITORY ${PARLEY_URL} GIT_TAG ${PARLEY_TAG})
  FetchContent_MakeAvailable(Parley)
else()
  find_package(Parley 0.1 REQUIRED)
endif()

add_executable(match match.cpp)
target_link_libraries(match PRIVATE Parley::collector)
