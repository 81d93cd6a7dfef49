set(PARLEY_PACKAGE_CONTACT "Parley maintainers <parley@example.org>" CACHE STRING
  "Whom the Debian package names as its maintainer")

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME parley)
set(CPACK_PACKAGE_CONTACT ${PARLEY_PACKAGE_CONTACT})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "matchmaking negotiator for batch pools")
set(CPACK_PACKAGE_DESCRIPTION
"Parley reads HTCondor's ads, configuration and submit files, hands out slots
by hierarchical fair share, says why each remaining job waits, and keeps the
record in SQLite. It works on a dump of an HTCondor pool, takes the place of
that pool's negotiator, or runs a pool of its own.

The package has systemd units for the negotiator, the server and the worker,
and starts none.")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Parley;program;/")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/Arrange.cmake)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, openssl")

file(GLOB conffiles CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/../etc ../etc/*)
list(TRANSFORM conffiles REPLACE ".+" "/etc/parley/\\0\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/conffiles ${conffiles})
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/conffiles)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
