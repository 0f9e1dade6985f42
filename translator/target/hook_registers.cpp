#include "target/hook_registers.hpp"

#include "elf/architecture.hpp"

namespace spile::target {
namespace {

namespace x86_64 {
#include "arch/x86_64/registers.h"
HookRegisters kept() {
  return {{STP_CALL_REGISTERS, STP_SP, STP_FP}, {STP_RAX, STP_RDX, STP_SP, STP_FP}};
}
#undef STP_DWARF_REGISTERS
#undef STP_CALL_REGISTERS
#undef STP_SYSCALL_REGISTERS
}  // namespace x86_64

namespace arm64 {
#include "arch/arm64/registers.h"
HookRegisters kept() {
  return {{STP_CALL_REGISTERS, STP_X8, STP_SP, STP_FP, STP_LR}, {STP_X0, STP_X1, STP_SP, STP_FP}};
}
}  // namespace arm64

}  // namespace

HookRegisters hook_registers(const Architecture& architecture) {
  return architecture.elf_machine == EM_AARCH64 ? arm64::kept() : x86_64::kept();
}

}  // namespace spile::target
