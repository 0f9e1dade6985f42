// The prices of what generated code does, in the units of abi/budget.h. core/costs.h has those of the runtime's loops.
#pragma once

#include "emit/unit.hpp"

namespace spile::emit {

/// Less work than this is left unpaid, and is forgiven at the next statement: an action covers it.
constexpr size_t work_quantum = 400;
/// Going through a string of up to `short_string_bytes`. Longer ones also pay by their length.
constexpr size_t cost_of_string = 40;
constexpr int64_t short_string_bytes = 512;
/// Each byte of the string that a native or a format makes.
constexpr size_t cost_of_made_byte = 4;
/// Clearing a local. Strings lie far apart.
constexpr size_t cost_of_local = 1;
constexpr size_t cost_of_string_local = 8;

/// Of the node itself, apart from its operands, its strings and the function that it calls.
size_t own_cost(const ir::Node& node, const Unit& unit);
/// Whether the runtime may add work of its own, or spend the budget, in carrying the node out.
bool has_open_cost(const ir::Node& node);

}  // namespace spile::emit
