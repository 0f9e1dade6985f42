// What Go's compiler and linker do that probes must know about.
#pragma once

#include "target/code_map.hpp"

namespace spile::target {

/// A Go function first checks its stack. If that is too small, it has it moved to a larger one and starts again.
/// This is the address after the check, which each call passes once with its arguments and stack as they came.
/// For any other function it is the start.
uint64_t after_stack_check(const CodeMap& map, const CodePart& function);
bool restarts_after_growing_stack(const CodeMap& map, const CodePart& function, const Branch& jump);

/// Whether a register holds the goroutine at the function's entry and exits, and its stack may move between them.
bool runs_in_goroutine(const CodeMap& map, const CodePart& function);

/// The room that callers give a function for its arguments and results, those in registers included.
/// Nothing if the runtime's table does not say, or is older than Go 1.18.
std::optional<uint64_t> go_argument_bytes(const ElfFile& file, const SymbolTable& symbols, uint64_t function);

}  // namespace spile::target
