// Something in the probed program, as a script sees it through $name, @var or @cast.
#pragma once

#include <memory>
#include <string>

#include "ir/node.hpp"

namespace spile::debuginfo {

struct Type;
class Object;
using ObjectPtr = std::shared_ptr<const Object>;

/// Turns accesses into IR. An access that makes no sense throws an Error with no place, which says why and what to do.
class Object {
 public:
  virtual ~Object() = default;

  /// As C would write it, such as "struct file*".
  virtual std::string type_name() const = 0;
  /// Its type if that is an enumeration whose constants are known, and otherwise null.
  virtual std::shared_ptr<const Type> enumeration() const { return nullptr; }
  /// A number, or for the few objects that are text, a string. An array reads as its address.
  virtual ir::Node read() const = 0;
  /// Gives `value`. Carries the needs_guru effect unless any script may write it.
  virtual ir::Node write(ir::Node value) const = 0;
  /// `->name`, through a pointer or a reference if this is one.
  virtual ObjectPtr member(const std::string& name) const = 0;
  virtual ObjectPtr element(ir::Node index) const = 0;
  /// `&`. The address of a bare @cast is the cast pointer itself.
  virtual ObjectPtr address() const = 0;
  /// The string for a `$` suffix or, if deep, `$$`.
  virtual ir::Node pretty(bool is_deep) const = 0;
  /// An object that has the type of what read() gives but the value `value`, so that a type can follow a pointer
  /// through a script's variables. Null unless read() gives a pointer.
  virtual ObjectPtr with_value(ir::Node value) const = 0;
};

}  // namespace spile::debuginfo
