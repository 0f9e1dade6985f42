// Pass 3 for --runtime=bpf: the IR as portable code, linked with the runtime.
#pragma once

#include "bpf/linker.hpp"
#include "emit/emit.hpp"

namespace spile::bpf {

/// Reports each thing in the script that this runtime cannot do.
void check_support(const ir::Program& program, const emit::Options& options, const RuntimeObjects& runtime,
                   Diagnostics& diagnostics);

/// `kernel_facts` gives the symbols that stand for what the runtime must know of the kernel.
portable::Script generate(const plan::Plan& plan, const emit::Options& options, const RuntimeObjects& runtime,
                          const Linker::Resolver& kernel_facts);

/// For -p3.
std::string list(const portable::Script& script);

}  // namespace spile::bpf
