// Gathers the portable code that one BPF program needs, with its hottest calls inlined.
#pragma once

#include <set>

#include "portable/code.hpp"

namespace spile::staprun::bpf {

/// One run of code that starts at its first instruction, all of which can be reached. It has no indirect or tail call,
/// a call's target is a label, and a label follows each call, and each helper that takes the hook's context.
struct FlatCode {
  std::vector<portable::Instruction> code;
  size_t label_count = 0;
};

/// `handlers` are all that `root` may find in a site.
FlatCode flatten(const std::vector<portable::Function>& functions, const portable::Function& root,
                 const std::set<int64_t>& handlers);

inline bool needs_hook_context(const portable::Instruction& step) {
  return step.op == portable::Op::helper && portable::helpers.at(step.target).arguments.starts_with('c');
}

}  // namespace spile::staprun::bpf
