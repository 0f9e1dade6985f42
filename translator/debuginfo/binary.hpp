// What debug information needs to know about the kernel, module or program that it describes.
#pragma once

#include "base/diagnostics.hpp"
#include "debuginfo/type.hpp"
#include "elf/symbol_table.hpp"
#include "ir/build.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {

class DwarfInfo;

/// Addresses given to it are those of link time. Where it has no run-time address to give, it throws Unavailable.
class Binary {
 public:
  virtual ~Binary() = default;

  virtual const target::Architecture& architecture() const = 0;
  const target::Abi& abi() const { return target::abi_of(architecture()); }
  virtual ir::Space space() const = 0;
  virtual const target::SymbolTable& symbols() = 0;
  virtual ir::Node address_of(uint64_t address) = 0;
  /// Differs from address_of() for a per-CPU variable, of which this gives the current CPU's copy.
  virtual ir::Node address_of_variable(uint64_t address) { return address_of(address); }
  virtual ir::Node address_of_thread_local(ir::Node offset) = 0;
  /// Null if there is none.
  virtual const DwarfInfo* dwarf() = 0;
  /// A definition; null if there is none. Throws if there are several.
  virtual TypePtr find_type(const TypeName& name) = 0;

  /// Of a type that is only declared. Null unless there is just one.
  TypePtr definition_of(const TypeName& name) {
    try {
      return find_type(name);
    } catch (const Error& error) {
      if (error.diagnostic().tag != "ambiguous-type") throw;
      return nullptr;
    }
  }
};

}  // namespace spile::debuginfo
