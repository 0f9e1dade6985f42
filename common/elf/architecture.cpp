#include "elf/architecture.hpp"

#include <link.h>

#include <algorithm>

/// The linker's name for this program's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace spile::target {

const Architecture* architecture_named(std::string_view name) {
  const auto found = std::ranges::find(architectures, name, &Architecture::name);
  return found == architectures.end() ? nullptr : &*found;
}

const Architecture* architecture_of_machine(uint16_t elf_machine) {
  const auto found = std::ranges::find(architectures, elf_machine, &Architecture::elf_machine);
  return found == architectures.end() ? nullptr : &*found;
}

const Architecture& own_architecture() {
  return *architecture_of_machine(__ehdr_start.e_machine);
}

}  // namespace spile::target
