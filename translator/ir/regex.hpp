// POSIX extended regular expressions, compiled for the runtime's matcher (abi/regex.h).
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace spile::ir {

struct Regex {
  /// As enum stp_regex_op.
  enum class Op : uint16_t { set, split, jump, save, at_start, at_end, match };
  struct Instruction {
    Op op;
    uint16_t first = 0;
    uint16_t second = 0;
  };
  using ByteSet = std::array<uint64_t, 4>;

  std::string pattern;
  std::vector<Instruction> instructions;
  std::vector<ByteSet> sets;
  size_t group_count = 1;  ///< The whole match is group 0.
  /// The d of a \d, say, which has a meaning in other dialects and only matches itself here.
  char needless_escape = 0;
};

/// Throws an Error with no place.
Regex compile_regex(const std::string& pattern);

}  // namespace spile::ir
