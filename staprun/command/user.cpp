#include "staprun/command/user.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "abi/control.h"
#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::staprun {
namespace {

std::vector<gid_t> groups_of(const passwd& account) {
  std::vector<gid_t> groups(1);
  int count = 1;
  while (getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count) < 0) groups.resize(count);
  groups.resize(count);
  return groups;
}

int32_t credentials_of(const User& user) {
  int32_t bits = 0;
  for (const auto& [name, bit] : {std::pair{"stapusr", STP_PRIVILEGE_STAPUSR},
                                  {"stapsys", STP_PRIVILEGE_STAPSYS},
                                  {"stapdev", STP_PRIVILEGE_STAPDEV}}) {
    const group* found = getgrnam(name);
    if (user.uid == 0 || (found && std::count(user.groups.begin(), user.groups.end(), found->gr_gid) > 0)) bits |= bit;
  }
  return bits;
}

User user_of(const passwd& account) {
  User user{account.pw_name, account.pw_dir, account.pw_uid, account.pw_gid};
  user.groups = groups_of(account);
  user.credentials = credentials_of(user);
  return user;
}

}  // namespace

User User::find(const std::string& name) {
  const passwd* account = getpwnam(name.c_str());
  const std::optional<int64_t> number = parse_decimal(name);
  if (!account && number && *number >= 0 && *number < UINT32_MAX) account = getpwuid(static_cast<uid_t>(*number));
  if (!account) {
    throw Error("no-user", fmt::format("there is no user '{}'", name), "give --user an account's name or number");
  }
  return user_of(*account);
}

User User::with_id(uid_t uid) {
  const passwd* account = getpwuid(uid);
  if (account) return user_of(*account);
  throw Error("no-user", fmt::format("the script belongs to user {}, who has no account", uid),
              "remove the script with staprun -d");
}

void User::become() const {
  if (setgroups(groups.size(), groups.data()) != 0 || setgid(gid) != 0 || setuid(uid) != 0) {
    write_all(STDERR_FILENO, fmt::format("ERROR: cannot become the user '{}': {}\n", name, std::strerror(errno)));
    _exit(1);
  }
  setenv("HOME", home.c_str(), 1);
  setenv("USER", name.c_str(), 1);
  setenv("LOGNAME", name.c_str(), 1);
}

}  // namespace spile::staprun
