// A script's embedded C, as a translation unit of its own.
#pragma once

#include <string>

#include "emit/unit.hpp"

namespace spile::emit {

std::string embedded_name(const Unit& unit, size_t routine);
/// How the script's file declares it. After the context comes room for spare_strings() strings.
std::string embedded_signature(const Unit& unit, size_t routine);
/// The strings that the function needs for the keys of the arrays that it uses.
size_t spare_strings(const Unit& unit, size_t routine);

/// Empty if the program has no embedded C.
std::string write_embedded_unit(const Unit& unit);

}  // namespace spile::emit
