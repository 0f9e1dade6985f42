# The man pages, bash completion, stap-prep, the systemd unit and the Debian package.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/stap-prep ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stap-prep SYMBOLIC)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/stap-prep DESTINATION bin)

set(pages)
foreach(page stap.1 staprun.8 stap-merge.1 stap-prep.1)
  get_filename_component(program ${page} NAME_WE)
  string(REGEX REPLACE ".*\\." "share/man/man" folder ${page})
  set(built ${PROJECT_BINARY_DIR}/${folder}/${page}.gz)
  set(command ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program})
  if(TARGET ${program})
    list(PREPEND command ${CMAKE_CROSSCOMPILING_EMULATOR})
  endif()
  add_custom_command(
    OUTPUT ${built}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-page ${CMAKE_CURRENT_SOURCE_DIR}/${page}.in
            ${PROJECT_VERSION} ${built} ${command}
    DEPENDS make-man-page ${page}.in $<TARGET_NAME_IF_EXISTS:${program}> ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}
    COMMENT "Generating the man page of ${program}"
    VERBATIM)
  list(APPEND pages ${built})
  install(FILES ${built} DESTINATION ${folder})
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
add_custom_target(man-pages ALL DEPENDS ${pages})
install(FILES copyright DESTINATION share/doc/spile)
install(FILES spile@.service DESTINATION lib/systemd/system)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME spile)
set(CPACK_PACKAGE_CONTACT "The Spile project <spile@packages.invalid>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tracer and profiler that runs SystemTap scripts")
set(CPACK_PACKAGE_DESCRIPTION "Spile turns a probe script into a kernel module, and runs it in this machine's
kernel or in a throw-away QEMU guest. It also profiles a process with no root
and no module. Run stap-prep to see what else this machine needs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# Besides the libraries: every script is compiled, and a kernel's headers bring the compiler that they need.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, binutils, make, kmod, xz-utils")
set(emulator qemu-system-x86)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(emulator qemu-system-arm)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
if(CMAKE_CROSSCOMPILING)
  # scripts/cross-build gives them.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${SPILE_LIBRARY_PACKAGES}")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "${emulator}, virtiofsd | qemu-system-common (<< 1:8), uidmap, libssl3t64 | libssl3, debian-archive-keyring")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "linux-headers-generic, bash-completion, openssh-client, systemtap-sdt-dev")
# systemtap-sdt-dev and systemtap-doc share no file with this package.
set(CPACK_DEBIAN_PACKAGE_CONFLICTS "systemtap, systemtap-client, systemtap-common, systemtap-runtime, systemtap-server")
include(CPack)
