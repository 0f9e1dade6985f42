// The registers that code needs from its hook.
#pragma once

#include <bitset>

#include "ir/analysis.hpp"

namespace spile::plan {

constexpr size_t most_registers = 64;
using Registers = std::bitset<most_registers>;

class RegisterUse {
 public:
  /// Whether a native may read any register.
  using NativeTest = bool (*)(const ir::Native&);

  RegisterUse(const ir::Program& program, NativeTest reads_any);

  Registers of(const ir::Node& code) const;

 private:
  NativeTest reads_any_;
  std::vector<Registers> by_routine_;
};

}  // namespace spile::plan
