// The processors that scripts can be built for. The file in hand, or -a, says which one is meant.
#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace spile::target {

struct Architecture {
  std::string_view name;  ///< As a script's "arch" has it, and its folder in runtime/arch.
  std::string_view uname;
  std::string_view title;  ///< For messages.
  uint16_t elf_machine;
  unsigned word_bytes = sizeof(uint64_t);
  /// That of the kernels which run its programs.
  uint16_t kernel_machine;
  std::string_view kernel_folder;  ///< kbuild's SRCARCH.
  std::string_view debian_name;
  std::string_view triplet;  ///< The prefix of its cross compiler, and its libraries' folder on Debian.
  std::string_view loader;
  const char* emulator;
  /// The relocations that fill in an address of 64 bits and of 32, and the slots of the dynamic linker.
  uint32_t absolute_64;
  std::array<uint32_t, 2> absolute_32;
  uint32_t relative, jump_slot, global_slot, thread_offset_slot, thread_module_slot, thread_descriptor_slot;

  bool has_kernels() const { return kernel_machine == elf_machine; }
};

/// These give null for one that is not supported. A name is one that kernels are built for, in any usual spelling.
const Architecture* architecture_named(std::string_view name);
const Architecture* architecture_of_machine(uint16_t elf_machine);
/// The one that this program was built for.
const Architecture& own_architecture();

}  // namespace spile::target
