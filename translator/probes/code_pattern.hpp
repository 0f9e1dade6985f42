// The forms of .function and .statement, and the text in them: NAME[@FILE[:LINES or +LINES]].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/pattern_tree.hpp"

namespace spile::probes {

struct LineRange {
  uint32_t first;
  uint32_t last;
};

struct CodePattern {
  /// Throws an Error that says what is wrong.
  static CodePattern parse(const std::string& text);

  /// The lines as they are for a function that starts on `function_line`.
  std::vector<LineRange> lines_for(uint32_t function_line) const;

  std::string function;
  std::string file;
  std::vector<LineRange> lines;
  /// Then lines count from the function's first.
  bool is_relative = false;
};

/// Adds `prefix`.function, .statement and all their variants to the tree.
void add_code_patterns(PatternTree& tree, const std::string& prefix, const Resolver& resolver, bool has_max_active);

/// The end of the probe point, such as ".return".
std::string variant_suffix(const Request& request);

}  // namespace spile::probes
