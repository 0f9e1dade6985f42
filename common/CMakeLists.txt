# What stap and staprun share. Nothing here may include a file of either.
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET liblzma libzstd liblz4 zlib)
# The shared library would load libxml2 and ICU at every start.
find_library(ARCHIVE_LIBRARY NAMES libarchive.a archive REQUIRED)

spile_library(base fmt::fmt PkgConfig::XXHASH ${ARCHIVE_LIBRARY} PkgConfig::COMPRESSION Threads::Threads)
set_source_files_properties(base/installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "SPILE_VERSION=\"${PROJECT_VERSION}\";SPILE_DATA_DIR=\"${SPILE_DATA_DIR}\";SPILE_LIBEXEC_DIR=\"${SPILE_LIBEXEC_DIR}\"")
target_link_options(spile_base INTERFACE -Wl,--build-id -Wl,--as-needed)
spile_library(cgroup spile_base)
spile_library(guest spile_base)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_HEADERS demangle.h PATH_SUFFIXES libiberty REQUIRED)
spile_library(elf spile_base spile_cgroup PkgConfig::ELFUTILS ${IBERTY_LIBRARY})
set_source_files_properties(elf/rust_names.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${IBERTY_HEADERS}")

spile_library(portable spile_elf)

add_library(rule_objects STATIC rules/rule.c)
target_include_directories(rule_objects PUBLIC rules/include)
