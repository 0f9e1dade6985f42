#include "staprun/sampler/borrowed_signal.hpp"

#include <bit>
#include <utility>

#include "staprun/sampler/timers.hpp"

namespace spile::sampler {

thread_local uint64_t seemingly_blocked;

namespace {

using MaskFunction = int(int, const sigset_t*, sigset_t*);
using SignalFunction = sighandler_t(int, sighandler_t);

Hidden<int(int, const struct sigaction*, struct sigaction*)> real_sigaction("sigaction");
Hidden<SignalFunction> real_signal("signal");
Hidden<SignalFunction> real_sysv_signal("__sysv_signal");
Hidden<MaskFunction> real_sigprocmask("sigprocmask");
Hidden<MaskFunction> real_pthread_sigmask("pthread_sigmask");

// These have a bit for each signal, as the kernel's masks do.
std::atomic<uint64_t> borrowed;  ///< At most one.
std::atomic<uint64_t> handled;   ///< By our handler, which stays in place until the program sets its own.
std::atomic<uint64_t> claimed;   ///< By the program, for good.

int chosen_default;
/// A child of vfork shares these variables, but has signals of its own.
pid_t owner;

uint64_t bit_of(int number) {
  return number >= 1 && number <= 64 ? uint64_t{1} << (number - 1) : 0;
}

unsigned long& bits_of(sigset_t& set) {
  return set.__val[0];
}

/// Many threads block every signal, with no interest in any one of them.
bool is_blanket(uint64_t signals) {
  const uint64_t real_time = signals >> 32;
  return std::popcount(real_time) >= 16;
}

void give_back(uint64_t signal) {
  if (getpid() != owner) return;
  claimed |= signal;
  if ((borrowed.fetch_and(~signal) & signal) != 0) silence_timers();
}

/// Does with a signal that somebody sent what would have been done without the sampler.
void pass_on(int number, siginfo_t& signal, ucontext_t& context) {
  give_back(bit_of(number));
  if ((seemingly_blocked & bit_of(number)) != 0) {
    sigaddset(&context.uc_sigmask, number);
  } else {
    const struct sigaction by_default {};
    real_sigaction.get()(number, &by_default, nullptr);
  }
  // Given a thread's ID, the second call still sends to its whole process, and lets it keep the sender's details.
  if (signal.si_code == SI_TKILL) {
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, &signal);
  } else {
    syscall(SYS_rt_sigqueueinfo, gettid(), number, &signal);
  }
}

void handle_signal(int number, siginfo_t* signal, void* context) {
  const SavedErrno saved;
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (!take_sample(*signal, interrupted)) pass_on(number, *signal, interrupted);
}

/// Before the program sets a signal's action. Returns whether the request should go no further: ours stands in for the
/// default action, to which programs often reset every signal.
bool absorbs_action(int number, sighandler_t handler) {
  const uint64_t signal = bit_of(number);
  if ((handled & signal) == 0) return false;
  if (handler == SIG_DFL) return true;
  give_back(signal);
  // Ignoring a signal discards those of ours that are on their way.
  real_signal.get()(number, SIG_IGN);
  if (getpid() == owner) handled &= ~signal;
  change_real_mask(SIG_BLOCK, seemingly_blocked & signal);
  return false;
}

sighandler_t change_handler(SignalFunction* real, int number, sighandler_t handler) {
  if ((handled & bit_of(number)) == 0) return real(number, handler);
  if (!absorbs_action(number, handler)) real(number, handler);
  return SIG_DFL;
}

int change_mask(MaskFunction* real, int how, const sigset_t* wanted, sigset_t* old) {
  const uint64_t before = seemingly_blocked;
  uint64_t after = before;
  sigset_t set;
  if (wanted) {
    set = *wanted;
    uint64_t kept_open = how == SIG_BLOCK || how == SIG_SETMASK ? bits_of(set) & borrowed : 0;
    if ((kept_open & ~before) != 0 && !is_blanket(bits_of(set))) give_back(std::exchange(kept_open, 0));
    after = (how == SIG_SETMASK ? 0 : before & ~bits_of(set)) | kept_open;
    bits_of(set) &= ~kept_open;
  }
  // First, since a signal that this call unblocks arrives before it returns.
  seemingly_blocked = after;
  const int result = real(how, wanted ? &set : nullptr, old);
  if (result != 0) seemingly_blocked = before;
  if (result == 0 && old) bits_of(*old) |= before;
  return result;
}

}  // namespace

int default_signal() {
  return chosen_default;
}

bool borrow_signal(int number) {
  struct sigaction action {};
  real_sigaction.get()(number, nullptr, &action);
  if ((claimed & bit_of(number)) != 0 || (action.sa_handler != SIG_DFL && action.sa_sigaction != handle_signal)) {
    return false;
  }
  action.sa_sigaction = handle_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Even cancellation waits, so that every sample which is begun gets finished.
  bits_of(action.sa_mask) = UINT64_MAX;
  handled |= bit_of(number);
  borrowed = bit_of(number);
  return real_sigaction.get()(number, &action, nullptr) == 0;
}

bool is_borrowed(int number) {
  // Some runtimes set handlers without the C library.
  struct sigaction action {};
  real_sigaction.get()(number, nullptr, &action);
  return borrowed == bit_of(number) && action.sa_sigaction == handle_signal;
}

void prepare_signals() {
  if (std::exchange(owner, getpid()) != 0) return;
  // The wrappers may be called in signal handlers, where dlsym must not be.
  real_signal.get();
  real_sysv_signal.get();
  real_sigprocmask.get();
  real_pthread_sigmask.get();

  const char* named = secure_getenv(STP_SIGNAL_VARIABLE);
  chosen_default = named && parse_signal(named) != 0 ? parse_signal(named) : SIGRTMAX;
  if (!borrow_signal(chosen_default)) return;
  sigset_t inherited{};
  bits_of(inherited) = change_real_mask(SIG_BLOCK, 0);
  change_mask(real_pthread_sigmask.get(), SIG_SETMASK, &inherited, nullptr);
}

SPILE_WRAPPER int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  if ((handled & bit_of(number)) == 0) return real_sigaction.get()(number, action, old);
  if (action && !absorbs_action(number, action->sa_handler)) real_sigaction.get()(number, action, nullptr);
  if (old) *old = {};
  return 0;
}

SPILE_WRAPPER sighandler_t signal(int number, sighandler_t handler) noexcept {
  return change_handler(real_signal.get(), number, handler);
}

/// What `signal` means in a program that is compiled as strict ISO C.
SPILE_WRAPPER sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return change_handler(real_sysv_signal.get(), number, handler);
}

SPILE_WRAPPER int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(real_sigprocmask.get(), how, set, old);
}

SPILE_WRAPPER int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(real_pthread_sigmask.get(), how, set, old);
}

}  // namespace spile::sampler
