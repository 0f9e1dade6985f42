// Preprocessed tokens to a syntax tree.
#pragma once

#include <vector>

#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"
#include "syntax/token.hpp"

namespace spile::syntax {

/// Reports each definition that is malformed and returns the rest.
/// Embedded C in the user's own code is an error unless `guru_mode`.
ast::File parse(const SourceFile& source, const std::vector<Token>& tokens, bool guru_mode, Diagnostics& diagnostics);

}  // namespace spile::syntax
