#pragma once

namespace spile::sema {

struct Options {
  bool guru_mode = false;
  bool has_kernel = true;             ///< False under --runtime=user.
  bool is_unprivileged = false;       ///< --privilege=stapusr
  bool keep_unused = false;           ///< -u
  bool keep_alias_variables = false;  ///< For -L, which lists them.
  bool skip_bad_variables = false;    ///< --skip-badvars
};

}  // namespace spile::sema
