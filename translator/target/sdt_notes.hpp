// The static markers that <sys/sdt.h> leaves in a program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "elf/elf_file.hpp"

namespace spile::target {

struct Marker {
  std::string provider;
  std::string name;
  uint64_t address = 0;
  uint64_t semaphore = 0;  ///< 0 for none.
  std::vector<std::string> operands;
};

std::vector<Marker> markers_in(const ElfFile& file);

}  // namespace spile::target
