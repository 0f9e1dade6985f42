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

/// The folders that the loader searches for any program of the architecture. Some may hold the libraries of others.
std::vector<std::string> library_directories(const std::string& root, const Architecture& architecture);

/// As real_path, but absolute links lead to `root`, which `path` and the result both start with.
std::string real_path_under(const std::string& root, const std::string& path);

struct PltEntry {
  std::string name;
  uint64_t address = 0;
};

std::vector<PltEntry> plt_entries(const ElfFile& file);

/// A word that the loader fills in, from which a library's thread-local block can be found.
struct ThreadLocalSlot {
  enum class Kind {
    distance,    ///< From the thread pointer to `offset` in the block.
    number,      ///< The library's, in each thread's table of blocks.
    descriptor,  ///< A function that finds `offset` in the block. The next word is its argument.
  };

  Kind kind = Kind::distance;
  uint64_t address = 0;
  int64_t offset = 0;
};

std::optional<ThreadLocalSlot> thread_local_slot(const ElfFile& library);

/// Whether a root only lies over this machine's files, as a guest's does. real_path_under() sees through such a root.
bool is_layer(const std::string& root);

}  // namespace spile::target
