// What debug information needs to know about the kernel, module or program that it describes.
#pragma once

#include "debuginfo/type.hpp"
#include "ir/build.hpp"
#include "target/symbol_table.hpp"

namespace spile::debuginfo {

/// Addresses given to it are those of link time. Where it has no run-time address to give, it throws Unavailable.
class Binary {
 public:
  virtual ~Binary() = default;

  virtual ir::Space space() const = 0;
  virtual const target::SymbolTable& symbols() = 0;
  virtual ir::Node address_of(uint64_t address) = 0;
  /// Differs from address_of() for a per-CPU variable, of which this gives the current CPU's copy.
  virtual ir::Node address_of_variable(uint64_t address) { return address_of(address); }
  virtual ir::Node address_of_thread_local(ir::Node offset) = 0;
  /// A definition; null if there is none.
  virtual TypePtr find_type(const TypeName& name) = 0;
};

}  // namespace spile::debuginfo
