// A pattern of files goes on without those that cannot be searched.
#pragma once

#include <optional>

#include "base/diagnostics.hpp"
#include "probes/pattern_tree.hpp"

namespace spile::probes {

class PartialFailures {
 public:
  void add(const Error& error);
  /// Throws the first error if every one of `file_count` failed. Otherwise warns of those that may hold a match.
  void settle(size_t file_count, const Request& request, Diagnostics& diagnostics) const;

 private:
  std::optional<Error> first_, first_unsearched_;
  size_t count_ = 0;
  size_t unsearched_count_ = 0;
};

}  // namespace spile::probes
