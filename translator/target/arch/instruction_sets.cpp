#include "target/arch/instruction_sets.hpp"

namespace spile::target {

const InstructionSet& instruction_set_of(const Architecture& architecture) {
  return architecture.elf_machine == EM_AARCH64 ? arm64_instructions() : x86_instructions(architecture.word_bytes);
}

const OperandSyntax& operand_syntax_of(const Architecture& architecture) {
  return architecture.elf_machine == EM_AARCH64 ? arm64_operands() : x86_operands(architecture.word_bytes);
}

}  // namespace spile::target
