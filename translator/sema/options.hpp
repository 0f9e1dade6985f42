#pragma once

#include "ir/backend.hpp"

namespace spile::sema {

struct Options {
  bool guru_mode = false;
  ir::Backend backend = ir::kernel_backend;
  bool is_unprivileged = false;       ///< --privilege=stapusr
  bool keep_unused = false;           ///< -u
  bool keep_alias_variables = false;  ///< For -L, which lists them.
  bool reports_unread_globals = true;
  bool skip_bad_variables = false;  ///< --skip-badvars
};

}  // namespace spile::sema
