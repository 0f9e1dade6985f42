// The tests of preprocessor conditionals.
#pragma once

#include <span>

#include "syntax/preprocessor.hpp"

namespace spile::syntax {

/// Evaluates the tokens between %( and %?. `opening` is the %(.
bool evaluate_condition(std::span<const Token> tokens, const Token& opening, const Environment& environment);

}  // namespace spile::syntax
