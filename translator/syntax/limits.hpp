// Bounds on input, far above real use, that keep time, memory and the stack in check.
#pragma once

#include <cstddef>

namespace spile::syntax {

constexpr size_t max_script_bytes = size_t{16} << 20;
/// Of statements, expressions, operator chains, braces in probe points, and preprocessor conditionals.
constexpr int max_nesting = 2000;
constexpr int max_macro_depth = 200;
/// Tokens that macros and script arguments may produce in one file.
constexpr size_t max_expanded_tokens = 2'000'000;
/// Probe points that braces may produce in one list.
constexpr size_t max_brace_expansions = 100'000;

}  // namespace spile::syntax
