// Without CONFIG_KALLSYMS_ALL a kernel names only its code. The data that probes need is then found by its shape.
#pragma once

#include <vector>

#include "elf/elf_file.hpp"
#include "target/kallsyms.hpp"

namespace spile::target {

/// The symbols that the kernel would have had for its notes, BTF, exports, per-CPU variables, tracepoints and list
/// of unprobeable functions. `code` has those of its functions.
std::vector<KernelSymbol> recover_data_symbols(const SymbolTable& code, const ElfFile& vmlinux);

}  // namespace spile::target
