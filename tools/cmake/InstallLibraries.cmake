# Installs the libraries that other projects may use. docs/library.md describes them.
include(CMakePackageConfigHelpers)

set(libraries classad config accountant negotiator reservations collector)
set(public_headers
  accountant/cycle.h
  accountant/ledger/ledger.h
  accountant/standings.h
  classad/ad.h
  classad/evaluate.h
  classad/io/read.h
  classad/io/write.h
  classad/parse.h
  classad/support/error.h
  classad/unparse.h
  classad/value.h
  collector/ad_store.h
  config/configuration.h
  config/policy.h
  config/submit/submit.h
  negotiator/negotiate.h
  negotiator/plan.h
  negotiator/snapshot.h)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(headers_folder ${CMAKE_INSTALL_INCLUDEDIR}/parley)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Parley)

list(TRANSFORM libraries PREPEND parley_)
install(TARGETS ${libraries} EXPORT ParleyTargets INCLUDES DESTINATION ${headers_folder})
install(EXPORT ParleyTargets NAMESPACE Parley:: DESTINATION ${package_folder})
install(CODE "include(\"${CMAKE_CURRENT_LIST_DIR}/InstallHeaders.cmake\")
  parley_install_headers(\"${PROJECT_SOURCE_DIR}\" \"${headers_folder}\" ${public_headers})")

configure_file(${CMAKE_CURRENT_LIST_DIR}/ParleyConfig.cmake.in ParleyConfig.cmake @ONLY)
write_basic_package_version_file(ParleyConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ParleyConfig.cmake ${PROJECT_BINARY_DIR}/ParleyConfigVersion.cmake
  DESTINATION ${package_folder})
