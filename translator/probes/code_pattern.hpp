// The text in .function("...") and .statement("..."): NAME[@FILE[:LINES or +LINES]].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

}  // namespace spile::probes
