# What is installed with the program. tools/cmake/InstallLibraries.cmake does the libraries.

add_executable(parley_write_manuals manuals/completion.cpp manuals/main.cpp manuals/man_page.cpp)
target_link_libraries(parley_write_manuals PRIVATE parley_commands)
target_compile_definitions(parley_write_manuals PRIVATE PARLEY_VERSION="${PROJECT_VERSION}")
target_compile_options(parley_write_manuals PRIVATE -O0)
parley_compile_options(parley_write_manuals)

set(made ${CMAKE_CURRENT_BINARY_DIR}/manuals)
add_custom_command(OUTPUT ${made}/zsh/_parley BYPRODUCTS ${made}/bash/parley
  COMMAND parley_write_manuals ${made}
  DEPENDS parley_write_manuals
  COMMENT "Writing the man pages and completions")
add_custom_target(parley_manuals ALL DEPENDS ${made}/zsh/_parley)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(share ${CMAKE_INSTALL_DATADIR})
set(doc ${share}/doc/parley)

install(TARGETS parley)
install(DIRECTORY ${made}/man1 TYPE MAN)
install(FILES ${made}/bash/parley DESTINATION ${share}/bash-completion/completions)
install(FILES ${made}/zsh/_parley DESTINATION ${share}/zsh/site-functions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${doc})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${doc})
install(DIRECTORY ../example/ etc DESTINATION ${doc}/examples
  PATTERN tour PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
                           GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(FILES systemd/parley-negotiator.service systemd/parley-server.service
  systemd/parley-worker.service DESTINATION lib/systemd/system)
install(FILES systemd/parley.conf DESTINATION lib/sysusers.d)

add_subdirectory(debian)
