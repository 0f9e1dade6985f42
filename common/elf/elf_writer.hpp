// Wraps bytes that came in some other form as an ELF file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elf/architecture.hpp"

namespace spile::target {

struct NewSection {
  std::string_view name;
  std::string_view bytes;
  uint64_t address = 0;  ///< 0 if it is not loaded.
};

/// `type` is one such as ET_REL. The file has no segments.
std::string elf_file_with(const Architecture& architecture, uint16_t type, std::vector<NewSection> sections);

}  // namespace spile::target
