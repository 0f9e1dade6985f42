// A second route to an alias's event, which @__stand_in marks, may have nothing to put in the place of a $variable.
#pragma once

#include "ir/program.hpp"

namespace spile::sema {

/// What a use of that variable fails with.
Error lacking_on_route(const std::string& variable);

/// Takes each such route away from the handlers that still need the variable once dead code has gone.
void leave_out_lacking_routes(ir::Program& program);

}  // namespace spile::sema
