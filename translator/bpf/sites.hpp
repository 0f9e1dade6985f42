// The table of sites: in the heap for the runtime, and as records for the host.
#pragma once

#include "bpf/tables.hpp"

namespace spile::bpf {

struct Handler {
  int64_t function = 0, entry_function = 0;
  size_t entry_bytes = 0;
};

/// `handlers` are by routine. Returns the table's address.
int64_t write_sites(Tables& tables, const std::vector<Handler>& handlers);

}  // namespace spile::bpf
