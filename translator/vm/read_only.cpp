#include "vm/read_only.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace spile::vm {
namespace {

bool make_mounts_read_only() {
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
  return mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &change, sizeof change) == 0;
}

/// The first of the group IDs that the administrator has set aside for this user's namespaces.
std::optional<std::string> subordinate_group() {
  const passwd* user = getpwuid(geteuid());
  for (const std::string& line : split(try_read_file("/etc/subgid").value_or(""), "\n")) {
    const std::vector<std::string> fields = split(line, ":");
    if (fields.size() != 3) continue;
    if (fields[0] == std::to_string(geteuid()) || (user && fields[0] == user->pw_name)) return fields[1];
  }
  return std::nullopt;
}

void unshare_user_and_mounts() {
  const uid_t user = geteuid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
    throw system_error("cannot make the user namespace from which a guest is served files",
                       "allow unprivileged user namespaces, or run stap as root");
  }
  write_file("/proc/self/uid_map", fmt::format("0 {} 1", user));
}

void become_root_of_own_namespace() {
  const gid_t group = getegid();
  unshare_user_and_mounts();
  write_file("/proc/self/setgroups", "deny");
  write_file("/proc/self/gid_map", fmt::format("0 {} 1", group));
}

/// virtiofsd insists on dropping supplementary groups, which only a namespace that newgidmap set up may do.
void become_root_through_newgidmap() {
  const std::optional<std::string> spare = subordinate_group();
  const std::optional<std::string> mapper = find_program("newgidmap");
  if (!spare || !mapper) {
    throw Error(
        "no-subordinate-groups",
        "to serve files to a guest, a user with supplementary groups needs newgidmap and a range in /etc/subgid",
        mapper ? "run 'sudo usermod --add-subgids 100000-165535 $USER'" : "install the package 'uidmap'");
  }
  const std::vector<std::string> words{
      *mapper, std::to_string(getpid()), "0", std::to_string(getegid()), "1", "1", *spare, "1"};
  // The mapper must stay outside the namespace, and run once that exists.
  Pipe gate;
  const pid_t child = fork();
  if (child == 0) {
    gate.write_end.close();
    read_all(gate.read_end.get());
    execute(words);
    _exit(1);
  }
  unshare_user_and_mounts();
  gate.write_end.close();
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) {
    throw Error("no-subordinate-groups", "newgidmap could not set up the namespace from which a guest is served files");
  }
}

class Filter {
 public:
  Filter() {
    load(offsetof(seccomp_data, arch));
    code_.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0));
    refuse();
    load(offsetof(seccomp_data, nr));
    code_.push_back(BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, __X32_SYSCALL_BIT, 0, 1));
    refuse();
  }

  void forbid(uint32_t call) {
    code_.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    refuse();
  }

  void forbid_opening_to_write(uint32_t call, size_t flags_argument) {
    code_.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4));
    load(offsetof(seccomp_data, args) + flags_argument * sizeof(uint64_t));
    code_.push_back(BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, 0, 1));
    refuse();
    allow();
  }

  bool install() {
    allow();
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  }

 private:
  void load(size_t offset) { code_.push_back(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset))); }
  void refuse() { code_.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EROFS)); }
  void allow() { code_.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)); }

  std::vector<sock_filter> code_;
};

}  // namespace

void enter_read_only_view() {
  if (geteuid() == 0) {
    if (unshare(CLONE_NEWNS) != 0) return;
  } else if (getgroups(0, nullptr) == 0) {
    become_root_of_own_namespace();
  } else {
    become_root_through_newgidmap();
  }
  if (!make_mounts_read_only() && errno != ENOSYS) throw system_error("cannot make the guest's view read-only");
}

void forbid_file_changes() {
  Filter filter;
  for (const uint32_t call : {SYS_creat,        SYS_openat2,      SYS_open_by_handle_at,
                              SYS_mkdir,        SYS_mkdirat,      SYS_mknod,
                              SYS_mknodat,      SYS_symlink,      SYS_symlinkat,
                              SYS_link,         SYS_linkat,       SYS_unlink,
                              SYS_unlinkat,     SYS_rmdir,        SYS_rename,
                              SYS_renameat,     SYS_renameat2,    SYS_chmod,
                              SYS_fchmod,       SYS_fchmodat,     SYS_chown,
                              SYS_lchown,       SYS_fchown,       SYS_fchownat,
                              SYS_truncate,     SYS_utime,        SYS_utimes,
                              SYS_futimesat,    SYS_utimensat,    SYS_setxattr,
                              SYS_lsetxattr,    SYS_fsetxattr,    SYS_removexattr,
                              SYS_lremovexattr, SYS_fremovexattr, SYS_io_uring_setup}) {
    filter.forbid(call);
  }
  filter.forbid_opening_to_write(SYS_open, 1);
  filter.forbid_opening_to_write(SYS_openat, 2);
  if (!filter.install()) throw system_error("cannot keep the guest from changing this machine's files");
}

}  // namespace spile::vm
