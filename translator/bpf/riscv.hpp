// Turns the runtime's functions, which clang compiled for RISC-V, into portable code.
#pragma once

#include <map>
#include <optional>

#include "portable/code.hpp"

namespace spile::bpf {

/// What a relocation refers to.
struct Reference {
  enum class Kind { address, function, helper, halt, place };
  Kind kind;
  int64_t value;  ///< A `place` is an offset in the function's own code.
};

/// `references` are by their offsets in `code`, which is rv64ima with absolute addresses and no jump tables.
void lift(std::string_view code, const std::map<uint64_t, Reference>& references, portable::Function& function);

}  // namespace spile::bpf
