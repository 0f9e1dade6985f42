// The calls that an optimising compiler records.
#pragma once

#include <string>
#include <vector>

#include "debuginfo/dwarf_entry.hpp"

namespace spile::debuginfo {

struct Call {
  /// A call site, or an inlined function.
  Entry site;
  /// Missing for a call through a pointer.
  std::optional<Entry> callee;
  /// The function, not an inlined one, that holds the call.
  std::optional<Entry> caller;
  std::optional<uint64_t> return_address;
  bool is_tail_call = false;
  bool is_inlined = false;
  /// Whether it lies in a function that was inlined into the scope that was searched.
  bool is_nested = false;
};

/// All of those in a unit or a function.
std::vector<Call> calls_in(const Entry& scope);

std::string symbol_name_of(const Entry& function);

}  // namespace spile::debuginfo
