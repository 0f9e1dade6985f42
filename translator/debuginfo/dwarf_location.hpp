// Turns DWARF's location expressions into IR.
#pragma once

#include <span>

#include "debuginfo/dwarf_entry.hpp"
#include "debuginfo/dwarf_info.hpp"

namespace spile::debuginfo {

/// The call whose registers and stack an expression speaks of. Its methods throw Unavailable.
struct Frame {
  bool is_at_entry() const { return function && function->entry_address() == pc; }

  /// By DWARF's number.
  ir::Node read_register(uint64_t number) const;
  Piece piece_in_register(uint64_t number) const;
  /// The stack pointer before the call.
  ir::Node canonical_address() const;
  ir::Node base_address() const;
  /// What a register held when the function was called.
  ir::Node value_at_entry(uint64_t register_number) const;
  /// What the caller would have passed for a parameter that the compiler removed.
  ir::Node removed_argument(const Entry& parameter) const;

  const DwarfInfo& info;
  /// Not an inlined one. Missing for a global variable, which needs no frame.
  std::optional<Entry> function;
  uint64_t pc = 0;
  /// If not null, the probe is in that frame, and this is its caller's.
  const Frame* callee = nullptr;
  uint32_t view = last_view;
};

struct Expression {
  Dwarf_Attribute attribute;
  std::span<Dwarf_Op> ops;
  bool is_from_list = false;
};

/// DWARF's number of the register that the operation names as a place, if it does.
std::optional<uint64_t> register_named_by(const Dwarf_Op& op);
/// Whether the operation gives an address that counts from the frame's base, the frame pointer or the stack pointer.
bool is_in_frame(const Dwarf_Op& op, const target::Abi& abi);
/// The expression that an attribute has for an address.
std::optional<Expression> expression_at(Dwarf_Attribute attribute, uint64_t pc);
/// That of a variable's location, at the frame's address and view.
std::optional<Expression> location_of(const Entry& variable, const Frame& frame);
/// The number that an expression leaves on its stack. Throws Unavailable.
ir::Node evaluate(const Expression& expression, const Frame& frame);
/// What cannot be found gives a missing piece.
Place place_from(const Expression& expression, const Frame& frame);
Place locate(const Entry& variable, const Frame& frame);

}  // namespace spile::debuginfo
