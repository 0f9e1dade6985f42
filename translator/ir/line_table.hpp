// The source lines of a stretch of kernel code. See struct stp_line_table, whose fields these are.
#pragma once

#include <string>
#include <vector>

#include "ir/node.hpp"

namespace spile::ir {

struct LineTable {
  AnchorPtr anchor;
  int64_t offset = 0;
  std::vector<uint32_t> blocks;
  std::string rows;
  std::vector<std::string> files;
};

}  // namespace spile::ir
