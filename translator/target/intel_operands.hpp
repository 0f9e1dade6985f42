// The operands of a marker in a program that was built with -masm=intel.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spile::target {

/// Each in the usual syntax, as "-4@-20(%rbp)" for "-4@DWORD PTR [rbp-20]". Nothing if they are in that already.
std::optional<std::vector<std::string>> operands_from_intel_syntax(std::string_view text);

}  // namespace spile::target
