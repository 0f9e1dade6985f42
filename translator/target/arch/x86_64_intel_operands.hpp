// The operands of a marker in a program that was built with -masm=intel.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spile::target {

/// Whether it is a general or an xmm register, without the '%'.
bool is_register_name(std::string_view name);

/// Each in the usual syntax, as "-4@-20(%rbp)" for "-4@DWORD PTR [rbp-20]". Nothing if they are in that already.
std::optional<std::vector<std::string>> operands_from_intel_syntax(std::string_view text);

}  // namespace spile::target
