// The processors that scripts can be built for. The file in hand, or -a, says which one is meant.
#pragma once

#include <elf.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace spile::target {

struct Architecture {
  std::string_view name;  ///< As uname has it, and its folder in runtime/arch.
  uint16_t elf_machine;
  std::string_view kernel_folder;  ///< kbuild's SRCARCH.
  const char* emulator;
  /// The relocations that fill in an address of 64 bits and of 32, and the slots of the dynamic linker.
  uint32_t absolute_64;
  std::array<uint32_t, 2> absolute_32;
  uint32_t jump_slot, global_slot, thread_offset_slot, thread_module_slot;
};

inline constexpr std::array architectures{Architecture{.name = "x86_64",
                                                       .elf_machine = EM_X86_64,
                                                       .kernel_folder = "x86",
                                                       .emulator = "qemu-system-x86_64",
                                                       .absolute_64 = R_X86_64_64,
                                                       .absolute_32 = {R_X86_64_32, R_X86_64_32S},
                                                       .jump_slot = R_X86_64_JUMP_SLOT,
                                                       .global_slot = R_X86_64_GLOB_DAT,
                                                       .thread_offset_slot = R_X86_64_TPOFF64,
                                                       .thread_module_slot = R_X86_64_DTPMOD64}};

/// These give null for one that is not supported.
const Architecture* architecture_named(std::string_view name);
const Architecture* architecture_of_machine(uint16_t elf_machine);
/// The one that this program was built for.
const Architecture& own_architecture();

}  // namespace spile::target
