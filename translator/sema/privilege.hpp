// --privilege: what a script of each level may do. doc/security.md gives the reasons.
#pragma once

#include "abi/control.h"
#include "base/diagnostics.hpp"
#include "ir/program.hpp"

namespace spile::sema {

/// `privilege` is one of the STP_PRIVILEGE_* bits. Reports all that the program does beyond it.
void check_privilege(const ir::Program& program, int privilege, Diagnostics& diagnostics);

}  // namespace spile::sema
