# CPack runs this on the installed files, to lay them out as Debian's policy asks.
set(root ${CPACK_TEMPORARY_DIRECTORY})
set(doc ${root}/usr/share/doc/parley)

file(MAKE_DIRECTORY ${root}/etc ${root}/lib)
file(RENAME ${doc}/examples/etc ${root}/etc/parley)
file(RENAME ${root}/usr/lib/systemd ${root}/lib/systemd)
file(RENAME ${root}/usr/share/zsh/site-functions ${root}/usr/share/zsh/vendor-completions)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${doc})

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "parley (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from Parley's repository, whose log lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")
file(GLOB pages ${root}/usr/share/man/man1/*)
execute_process(COMMAND gzip -9n ${doc}/changelog ${pages} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX ${root} COMMAND_ERROR_IS_FATAL ANY)
