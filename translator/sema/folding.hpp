// Operations whose operands are constants.
#pragma once

#include "ir/node.hpp"

namespace spile::sema {

/// Replaces `node` by something simpler that means the same, if it can. Its operands are already folded.
bool fold(ir::Node& node);

}  // namespace spile::sema
