cmake_policy(VERSION 3.25)

# parley_install_headers(SOURCE DESTINATION HEADER...) installs the headers and all of ours that
# they include. It runs at install time, so the set is never out of date.
macro(parley_install_headers source destination)
  set(folder "${destination}")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
  set(pending ${ARGN})
  set(installed "")
  while(pending)
    list(POP_FRONT pending header)
    list(APPEND installed ${header})
    cmake_path(GET header PARENT_PATH parent)
    file(INSTALL "${source}/${header}" DESTINATION "${folder}/${parent}")

    file(STRINGS "${source}/${header}" included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
    list(REMOVE_ITEM pending ${installed})
  endwhile()
endmacro()
