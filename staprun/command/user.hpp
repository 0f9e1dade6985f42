// --user: the account on whose behalf root runs a script.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace spile::staprun {

struct User {
  /// By name or number. Throws if there is none.
  static User find(const std::string& name);
  /// Throws if that user's account has gone.
  static User with_id(uid_t uid);

  /// For a forked child: gives up root for good, or exits.
  void become() const;

  std::string name, home;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  int32_t credentials = 0;  ///< STP_PRIVILEGE_* bits.
};

}  // namespace spile::staprun
