// The fields that a tracepoint's event records, as variables.
#pragma once

#include <string>
#include <vector>

#include "probes/image.hpp"
#include "target/kernel_image.hpp"

namespace spile::probes {

struct TraceField {
  std::string name;
  debuginfo::ObjectPtr object;
};

/// In the record's order, without those that all events have. None if the tracepoint has no event.
std::vector<TraceField> fields_of(const target::Tracepoint& tracepoint, Image& image);

}  // namespace spile::probes
