#include "vm/read_only.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "target/packages.hpp"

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
        mapper ? "run 'sudo usermod --add-subgids 100000-165535 $USER'"
               : target::how_to_install(target::Need::group_mapper));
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

/// What a file server has a use for, and changes no file that is not open for writing.
constexpr const char* harmless_calls =
    // Files
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close close_range dup dup2 dup3 "
    "fcntl flock fsync fdatasync syncfs ftruncate fadvise64 readahead pipe pipe2 stat fstat lstat newfstatat statx "
    "statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64 getxattr lgetxattr fgetxattr "
    "listxattr llistxattr flistxattr name_to_handle_at getcwd chdir fchdir chroot umask "
    // Memory
    "brk mmap munmap mremap mprotect madvise memfd_create membarrier "
    // Threads and signals
    "execve clone clone3 unshare exit exit_group wait4 waitid futex set_robust_list set_tid_address rseq arch_prctl "
    "prctl seccomp sched_yield sched_getaffinity rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    "tgkill tkill nanosleep clock_nanosleep "
    // Identity and limits
    "getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups setgroups setresuid setresgid "
    "setfsuid setfsgid capget capset getrlimit setrlimit prlimit64 getrusage uname sysinfo getrandom time "
    "gettimeofday clock_gettime clock_getres "
    // The connection to QEMU
    "accept accept4 listen shutdown getsockname getpeername getsockopt setsockopt recvfrom recvmsg sendto sendmsg poll "
    "ppoll select pselect6 eventfd eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait";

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
  // With this answer a library tries an older call, which may be allowed.
  const std::unique_ptr<void, void (*)(scmp_filter_ctx)> filter(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), seccomp_release);
  const auto check = [](int result) {
    errno = -result;
    if (result != 0) throw system_error("cannot keep the guest from changing this machine's files");
  };
  for (const std::string& name : split(harmless_calls, " "))
    check(seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name.c_str()), 0));
  constexpr scmp_datum_t writing = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
  for (const auto& [call, flags] : {std::pair<int, unsigned>{SCMP_SYS(open), 1}, {SCMP_SYS(openat), 2}}) {
    const scmp_arg_cmp only_reads{flags, SCMP_CMP_MASKED_EQ, writing, 0};
    check(seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, call, 1, &only_reads));
    // A guest would take ENOSYS to mean that files need no opening, and could then read none.
    for (const scmp_datum_t flag : {O_WRONLY, O_RDWR, O_CREAT, O_TRUNC}) {
      const scmp_arg_cmp writes{flags, SCMP_CMP_MASKED_EQ, flag, flag};
      check(seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EROFS), call, 1, &writes));
    }
  }
  check(seccomp_load(filter.get()));
}

}  // namespace spile::vm
