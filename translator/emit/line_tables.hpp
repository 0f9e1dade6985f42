// The kernel's source lines as C.
#pragma once

#include "emit/unit.hpp"
#include "ir/line_table.hpp"

namespace spile::emit {

/// Defines `line_tables`, unless there are none.
std::string write_line_tables(Unit& unit, const std::vector<ir::LineTable>& tables);

}  // namespace spile::emit
