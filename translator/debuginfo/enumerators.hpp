// The constants of enumerations: finding one by its name, and naming a value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "debuginfo/object.hpp"
#include "debuginfo/type.hpp"

namespace spile::debuginfo {

/// A constant that a search has found.
struct Constant {
  int64_t value;
  TypePtr enumeration;
  /// How @enum can name this one among others, such as "Colour::red" or "RED@paint.c". Empty if it cannot.
  std::string full_name;
};

/// Nothing if there are no candidates. Throws if their values differ.
std::optional<Constant> sole_constant(const std::string& name, const std::vector<Constant>& candidates);

/// `name` is for messages, as in "$GREEN".
ObjectPtr make_constant(std::string name, Constant constant);

/// The name of the first of `enumerators` that equals `value`, or "". `value` is evaluated several times.
ir::Node name_among(std::vector<Enumerator> enumerators, const ir::Node& value);

}  // namespace spile::debuginfo
