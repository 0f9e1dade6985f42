// The calls after which a process cannot bear the sampler's thread, signals or memory, by their own names or through
// syscall().
#include <grp.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ptrace.h>

#include <cstdarg>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/life_cycle.hpp"
#include "staprun/sampler/new_programs.hpp"
#include "staprun/sampler/reports.hpp"
#include "staprun/sampler/server.hpp"
#include "staprun/sampler/threads.hpp"

namespace spile::sampler {
namespace {

using Words = std::array<long, 6>;

Hidden<long(__ptrace_request, ...)> real_ptrace("ptrace");

/// Those that the caller did not pass mean nothing, to the kernel too.
Words read_words(va_list arguments, size_t count) {
  Words words{};
  for (size_t i = 0; i < count; i++) words[i] = va_arg(arguments, long);
  return words;
}

/// Libraries learn what the kernel offers by making requests that must fail.
bool confines(long number, const Words& words) {
  const auto request = static_cast<int>(words[0]);
  if (number == SYS_seccomp) {
    return request == SECCOMP_SET_MODE_STRICT ? static_cast<int>(words[1]) == 0
                                              : request == SECCOMP_SET_MODE_FILTER && words[2] != 0;
  }
  if (request == PR_SET_SYSCALL_USER_DISPATCH) return words[1] != 0;
  return request == PR_SET_SECCOMP && (words[1] == SECCOMP_MODE_STRICT || words[2] != 0);
}

/// The kernel lets only a process with one thread enter some namespaces.
bool must_be_alone(long number, const Words& words) {
  if (number == SYS_unshare) return (words[0] & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0;
  const auto kinds = static_cast<int>(words[1]);
  return kinds == 0 || (kinds & (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWTIME)) != 0;
}

void before_tracing(long request) {
  // What a child of vfork goes on to run will see its tracer.
  if (request == PTRACE_TRACEME && is_active() && is_own_process()) withdraw(traced_reason, Mode::left_out);
}

void after_locking_memory() {
  if (!is_active() || !is_own_process()) return;
  const SavedErrno saved;
  unlock_thread_records();
  if (reports) munlock(reports.memory().data(), reports.memory().size());
}

template <typename Pointer>
Pointer as(long word) {
  return reinterpret_cast<Pointer>(word);
}

long make_system_call(long number, const Words& words) {
  const auto call = [&] { return call_kernel(number, words[0], words[1], words[2], words[3], words[4], words[5]); };
  switch (number) {
    case SYS_prctl:
    case SYS_seccomp: {
      if (confines(number, words)) withdraw("it restricts its system calls, as with seccomp", Mode::confined);
      const long result = call();
      if (result == 0 && number == SYS_prctl && static_cast<int>(words[0]) == PR_SET_NAME) {
        note_thread_name(pthread_self(), as<const char*>(words[1]));
      }
      return result;
    }
    case SYS_unshare:
    case SYS_setns: return must_be_alone(number, words) ? call_alone(call) : call();
    case SYS_sigaltstack: return change_alternate_stack(as<const stack_t*>(words[0]), as<stack_t*>(words[1]));
    case SYS_rt_sigaction: surrender_signal(static_cast<int>(words[0])); return call();
    case SYS_ptrace: before_tracing(words[0]); return call();
    case SYS_execve: return execute(as<const char*>(words[0]), as<char* const*>(words[1]), as<char* const*>(words[2]));
    case SYS_mlockall: {
      const long result = call();
      if (result == 0) after_locking_memory();
      return result;
    }
    case STP_SYS_FORK:
    case SYS_clone: {
      const long child = call();
      if (child == 0 && (number == STP_SYS_FORK || (words[0] & (CLONE_VM | CLONE_SETTLS)) == 0)) restart_in_child();
      return child;
    }
    default: return call();
  }
}

/// glibc has every thread repeat a change of identity, and aborts if the server's thread, which has not followed the
/// program's changes of capabilities, gets another result.
template <typename... Arguments>
class IdentityChange {
 public:
  explicit constexpr IdentityChange(const char* name) : real_(name) {}
  int operator()(Arguments... arguments) {
    return call_alone([&] { return real_.get()(arguments...); });
  }

 private:
  Hidden<int(Arguments...)> real_;
};

}  // namespace

SPILE_WRAPPER long syscall(long number, ...) noexcept {
  va_list arguments;
  va_start(arguments, number);
  const Words words = read_words(arguments, 6);
  va_end(arguments);
  return make_system_call(number, words);
}

SPILE_WRAPPER int prctl(int request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  const Words words = read_words(arguments, 4);
  va_end(arguments);
  return static_cast<int>(make_system_call(SYS_prctl, {request, words[0], words[1], words[2], words[3]}));
}

SPILE_WRAPPER long ptrace(__ptrace_request request, ...) noexcept {
  va_list arguments;
  // The C library chose this signature. The enumeration is as wide as the int that it is promoted to.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvarargs"
  va_start(arguments, request);
#pragma GCC diagnostic pop
  const Words words = read_words(arguments, 3);
  va_end(arguments);
  before_tracing(request);
  return real_ptrace.get()(request, words[0], words[1], words[2]);
}

SPILE_WRAPPER int unshare(int flags) noexcept {
  return static_cast<int>(make_system_call(SYS_unshare, {flags}));
}

SPILE_WRAPPER int setns(int descriptor, int kinds) noexcept {
  return static_cast<int>(make_system_call(SYS_setns, {descriptor, kinds}));
}

SPILE_WRAPPER int sigaltstack(const stack_t* wanted, stack_t* old) noexcept {
  return change_alternate_stack(wanted, old);
}

SPILE_WRAPPER int mlockall(int flags) noexcept {
  return static_cast<int>(make_system_call(SYS_mlockall, {flags}));
}

SPILE_WRAPPER int setuid(uid_t user) noexcept {
  static constinit IdentityChange<uid_t> change("setuid");
  return change(user);
}

SPILE_WRAPPER int setgid(gid_t group) noexcept {
  static constinit IdentityChange<gid_t> change("setgid");
  return change(group);
}

SPILE_WRAPPER int seteuid(uid_t user) noexcept {
  static constinit IdentityChange<uid_t> change("seteuid");
  return change(user);
}

SPILE_WRAPPER int setegid(gid_t group) noexcept {
  static constinit IdentityChange<gid_t> change("setegid");
  return change(group);
}

SPILE_WRAPPER int setreuid(uid_t real, uid_t effective) noexcept {
  static constinit IdentityChange<uid_t, uid_t> change("setreuid");
  return change(real, effective);
}

SPILE_WRAPPER int setregid(gid_t real, gid_t effective) noexcept {
  static constinit IdentityChange<gid_t, gid_t> change("setregid");
  return change(real, effective);
}

SPILE_WRAPPER int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
  static constinit IdentityChange<uid_t, uid_t, uid_t> change("setresuid");
  return change(real, effective, saved);
}

SPILE_WRAPPER int setresgid(gid_t real, gid_t effective, gid_t saved) noexcept {
  static constinit IdentityChange<gid_t, gid_t, gid_t> change("setresgid");
  return change(real, effective, saved);
}

SPILE_WRAPPER int setgroups(size_t count, const gid_t* groups) noexcept {
  static constinit IdentityChange<size_t, const gid_t*> change("setgroups");
  return change(count, groups);
}

SPILE_WRAPPER int initgroups(const char* user, gid_t group) {
  static constinit IdentityChange<const char*, gid_t> change("initgroups");
  return change(user, group);
}

}  // namespace spile::sampler
