// Each processor's instructions, and its assembler's syntax for a marker's operands.
#pragma once

#include "target/machine_code.hpp"
#include "target/marker_operand.hpp"

namespace spile::target {

const InstructionSet& x86_instructions(unsigned word_bytes);
const OperandSyntax& x86_operands(unsigned word_bytes);

const InstructionSet& arm64_instructions();
const OperandSyntax& arm64_operands();

}  // namespace spile::target
