// The libraries that a program needs, and its calls into them. The program is never run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/elf_file.hpp"

namespace spile::target {

/// Whether it is only ever loaded by other programs.
bool is_shared_library(const ElfFile& file);

/// Where the dynamic loader would find the libraries that `program` needs, and those that they need, with the loader
/// itself. All lie under `root`. Links are not followed, so a path ends in the name that was asked for.
std::vector<std::string> needed_libraries(const ElfFile& program, const std::string& root,
                                          const std::optional<std::string>& library_path = {});

/// The folders that the loader searches for any program.
std::vector<std::string> library_directories(const std::string& root);

/// As real_path, but absolute links lead to `root`, which `path` and the result both start with.
std::string real_path_under(const std::string& root, const std::string& path);

struct PltEntry {
  std::string name;
  uint64_t address = 0;
};

std::vector<PltEntry> plt_entries(const ElfFile& file);

/// A word that the loader fills in, from which a library's thread-local block can be found.
struct ThreadLocalSlot {
  uint64_t address = 0;
  /// If set, the word is the distance from the thread pointer to this offset in the block. Otherwise it is the
  /// library's number in each thread's table of blocks.
  std::optional<int64_t> offset;
};

std::optional<ThreadLocalSlot> thread_local_slot(const ElfFile& library);

/// Whether a root only lies over this machine's files, as a guest's does. real_path_under() sees through such a root.
bool is_layer(const std::string& root);

}  // namespace spile::target
