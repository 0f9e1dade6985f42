// A number or a string that a probe offers, and that is not a piece of the probed program's memory.
#pragma once

#include "base/diagnostics.hpp"
#include "debuginfo/object.hpp"

namespace spile::debuginfo {

class PlainObject : public Object {
 public:
  ObjectPtr member(const std::string& /*name*/) const final { throw has_no("members"); }
  ObjectPtr element(ir::Node /*index*/) const final { throw has_no("elements"); }
  ObjectPtr address() const final { throw has_no("address"); }
  ObjectPtr with_value(ir::Node /*value*/) const final { return nullptr; }

 protected:
  virtual Error has_no(const std::string& part) const = 0;
};

}  // namespace spile::debuginfo
