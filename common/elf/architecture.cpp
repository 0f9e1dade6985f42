#include "elf/architecture.hpp"

#include <link.h>

#include <algorithm>

/// The linker's name for this program's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;

namespace spile::target {
namespace {

constexpr Architecture x86_64{.name = "x86_64",
                              .uname = "x86_64",
                              .title = "x86-64",
                              .elf_machine = EM_X86_64,
                              .kernel_machine = EM_X86_64,
                              .kernel_folder = "x86",
                              .debian_name = "amd64",
                              .triplet = "x86_64-linux-gnu",
                              .loader = "/lib64/ld-linux-x86-64.so.2",
                              .emulator = "qemu-system-x86_64",
                              .absolute_64 = R_X86_64_64,
                              .absolute_32 = {R_X86_64_32, R_X86_64_32S},
                              .relative = R_X86_64_RELATIVE,
                              .jump_slot = R_X86_64_JUMP_SLOT,
                              .global_slot = R_X86_64_GLOB_DAT,
                              .thread_offset_slot = R_X86_64_TPOFF64,
                              .thread_module_slot = R_X86_64_DTPMOD64,
                              .thread_descriptor_slot = R_X86_64_TLSDESC};

constexpr Architecture arm64{.name = "arm64",
                             .uname = "aarch64",
                             .title = "arm64",
                             .elf_machine = EM_AARCH64,
                             .kernel_machine = EM_AARCH64,
                             .kernel_folder = "arm64",
                             .debian_name = "arm64",
                             .triplet = "aarch64-linux-gnu",
                             .loader = "/lib/ld-linux-aarch64.so.1",
                             .emulator = "qemu-system-aarch64",
                             .absolute_64 = R_AARCH64_ABS64,
                             .absolute_32 = {R_AARCH64_ABS32, R_AARCH64_ABS32},
                             .relative = R_AARCH64_RELATIVE,
                             .jump_slot = R_AARCH64_JUMP_SLOT,
                             .global_slot = R_AARCH64_GLOB_DAT,
                             .thread_offset_slot = R_AARCH64_TLS_TPREL,
                             .thread_module_slot = R_AARCH64_TLS_DTPMOD,
                             .thread_descriptor_slot = R_AARCH64_TLSDESC};

constexpr Architecture x86_32{.name = "i386",
                              .uname = "i686",
                              .title = "32-bit x86",
                              .elf_machine = EM_386,
                              .word_bytes = sizeof(uint32_t),
                              .kernel_machine = EM_X86_64,
                              .kernel_folder = "x86",
                              .debian_name = "i386",
                              .triplet = "i386-linux-gnu",
                              .loader = "/lib/ld-linux.so.2",
                              .emulator = "qemu-system-x86_64",
                              .absolute_64 = R_386_NUM,  // It has none.
                              .absolute_32 = {R_386_32, R_386_32},
                              .relative = R_386_RELATIVE,
                              .jump_slot = R_386_JMP_SLOT,
                              .global_slot = R_386_GLOB_DAT,
                              .thread_offset_slot = R_386_TLS_TPOFF,
                              .thread_module_slot = R_386_TLS_DTPMOD32,
                              .thread_descriptor_slot = R_386_TLS_DESC};

constexpr std::array architectures{x86_64, arm64, x86_32};

}  // namespace

const Architecture* architecture_named(std::string_view name) {
  const auto found = std::ranges::find_if(architectures, [&](const Architecture& known) {
    return known.has_kernels() && (name == known.name || name == known.uname || name == known.debian_name);
  });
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
