// The objects behind $variables: a type and a place, or plain text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "debuginfo/object.hpp"
#include "debuginfo/place.hpp"
#include "debuginfo/type.hpp"

namespace spile::debuginfo {

struct Value {
  /// Follows a virtual base class through the object's virtual table.
  Value member(const Member& member) const;
  /// Of an integer, pointer or the like. Throws Unavailable.
  ir::Node read_scalar() const;

  TypePtr type;
  Place place;
  uint64_t bit_size = 0;  ///< 0 unless it is a bit-field.
};

/// `name` is for messages, as in "$file".
ObjectPtr make_object(std::string name, Value value);
/// `pointer` as the address of a `type`.
ObjectPtr make_cast(ir::Node pointer, const TypePtr& type, ir::Space space);
/// Read-only text. `make` is told whether a `$` suffix was given, and if so whether it was `$$`.
enum class Detail { plain, shallow, deep };
ObjectPtr make_text(std::string name, std::function<ir::Node(Detail)> make);

/// A name that a handler can use. Finding its place can be slow, so that waits until it is used.
struct Variable {
  std::string name;
  TypePtr type;
  bool is_parameter = false;
  bool is_static = false;  ///< Then it outlives the call.
  std::function<Place()> locate;
  /// What to do if it has no place. May be missing.
  std::function<std::string()> advice;
};

/// `address` may throw Unavailable.
Variable variable_in_memory(std::string name, TypePtr type, ir::Space space, std::function<ir::Node()> address);

/// Throws if it has no place. `name` is as the script wrote it.
ObjectPtr make_object(const std::string& name, const Variable& variable);

}  // namespace spile::debuginfo
