#pragma once

#include "ir/node.hpp"

namespace spile::ir {

/// The native that gives the address of the record of a tracepoint's hit, which has the event's fields.
constexpr const char* trace_record_native = "__trace_record";

inline bool is_trace_record(const Node& node) {
  return node.op == Op::native && node.get<Native>().name == trace_record_native;
}

}  // namespace spile::ir
