// Finds the separate file that holds an ELF file's DWARF.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "elf/elf_file.hpp"

namespace spile::target {

/// The folders that stand for /usr/lib/debug: those of $SYSTEMTAP_DEBUGINFO_PATH if it is set, else that under `root`.
/// For a process's root, its own and then this machine's.
std::vector<std::string> debug_directories(const std::string& root);

/// Stands in for download_debug_file(), where that must not block.
using DebugFetcher = std::function<std::string(const std::string& build_id)>;

/// The first file with DWARF and this build ID among `candidates`, the .build-id folders under `root`, and the servers
/// of $DEBUGINFOD_URLS. Null if there is none.
std::unique_ptr<ElfFile> find_debug_file(const std::string& build_id, std::vector<std::string> candidates,
                                         const std::string& root, const DebugFetcher& fetch = {});

/// The same for a program or library, whose .gnu_debuglink names the candidates. One that was opened under a
/// process's root needs no `root`.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& program, const std::string& root = {},
                                         const DebugFetcher& fetch = {});

/// dwz moves the DWARF that a package's files have in common to one more file, which this gives to libdw. Throws if
/// `file` needs one that is not to be found, since its names and types are in there.
void attach_shared_dwarf(const ElfFile& file, const std::string& root, const DebugFetcher& fetch = {});

}  // namespace spile::target
