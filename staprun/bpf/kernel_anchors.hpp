// Where the kernel and its modules are, and whether they are the builds that a script was translated for.
#pragma once

#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {

/// Gives each anchor in the kernel or a loaded module its value. Throws if one is of another build.
void find_kernel_anchors(const portable::Script& script, const Heap& heap);

/// Takes the values from the anchors of modules that have gone, and gives those modules' names.
std::vector<std::string> forget_departed_modules(const portable::Script& script, const Heap& heap);

/// The anchor of a site, or null if its offset is an absolute address.
const portable::Record* anchor_of(const portable::Script& script, const portable::Record& site);

/// The addresses of a loaded module's symbols with that name.
std::vector<uint64_t> module_symbols_named(const std::string& module, const std::string& name);

/// The name of the last symbol at or before the address, in the kernel or a module.
std::string kernel_symbol_before(uint64_t address);

}  // namespace spile::staprun::bpf
