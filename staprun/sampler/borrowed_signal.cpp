#include "staprun/sampler/borrowed_signal.hpp"

#include <bit>
#include <utility>

#include "staprun/sampler/process.hpp"
#include "staprun/sampler/timers.hpp"

namespace spile::sampler {

thread_local constinit uint64_t kept_open;

extern "C" {
/// Moves to the thread's `work_stack` before it writes anything, so a signal takes only the kernel's frame from the
/// stack that it arrives on.
void spile_enter_handler(int number, siginfo_t* signal, void* context);
void spile_handle_signal(int number, siginfo_t* signal, void* context);
}

asm(R"(
    .pushsection .text
    .hidden spile_enter_handler
    .globl spile_enter_handler
    .type spile_enter_handler, @function
spile_enter_handler:
)" STP_CALL_ON_STACK("spile_handle_signal", "spile_work_stack") R"(
    .size spile_enter_handler, . - spile_enter_handler
    .popsection
)");

namespace {

using MaskFunction = int(int, const sigset_t*, sigset_t*);
using SignalFunction = sighandler_t(int, sighandler_t);

Hidden<int(int, const struct sigaction*, struct sigaction*)> real_sigaction("sigaction");
Hidden<SignalFunction> real_signal("signal");
Hidden<SignalFunction> real_sysv_signal("__sysv_signal");
Hidden<SignalFunction> real_sigset("sigset");
Hidden<MaskFunction> real_sigprocmask("sigprocmask");
Hidden<MaskFunction> real_pthread_sigmask("pthread_sigmask");

// These have a bit for each signal, as the kernel's masks do.
std::atomic<uint64_t> borrowed;
std::atomic<uint64_t> handled;  ///< By our handler, which stays in place until the program sets its own.
std::atomic<uint64_t> claimed;  ///< By the program, for good.

/// By signal: what was added to the mask of the program's handler.
constinit std::array<std::atomic<uint64_t>, 65> added_to_mask{};

int chosen_default;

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

/// What a thread with this real mask believes to be blocked as well. The mask decides, since it also changes where no
/// wrapper sees: in siglongjmp, setcontext and sigsetmask, and as a handler returns.
uint64_t seemingly_blocked(uint64_t actual) {
  return is_blanket(actual) ? (borrowed | kept_open) & ~actual : 0;
}

uint64_t seemingly_blocked_now() {
  return (borrowed | kept_open) != 0 ? seemingly_blocked(change_real_mask(SIG_BLOCK, 0)) : 0;
}

void give_back(uint64_t signal) {
  if (signal == 0 || !is_own_process()) return;
  claimed |= signal;
  if ((borrowed.fetch_and(~signal) & signal) != 0) change_timer_signal();
}

/// Does with a signal that somebody sent what would have been done without the sampler.
void pass_on(int number, siginfo_t& signal, ucontext_t& context) {
  const uint64_t hidden = seemingly_blocked(bits_of(context.uc_sigmask));
  give_back(bit_of(number));
  if ((hidden & bit_of(number)) != 0) {
    sigaddset(&context.uc_sigmask, number);
  } else {
    const struct sigaction by_default {};
    real_sigaction.get()(number, &by_default, nullptr);
  }
  // Given a thread's ID, the second call still sends to its whole process, and lets it keep the sender's details.
  if (signal.si_code == SI_TKILL) {
    call_kernel(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, &signal);
  } else {
    call_kernel(SYS_rt_sigqueueinfo, gettid(), number, &signal);
  }
}

/// Before the program sets a signal's action. Returns whether the request should go no further: ours stands in for the
/// default action, to which programs often reset every signal.
bool absorbs_action(int number, sighandler_t handler) {
  const uint64_t signal = bit_of(number);
  if ((handled & signal) == 0) return false;
  if (handler == SIG_DFL) return true;
  const uint64_t hidden = seemingly_blocked_now();
  give_back(signal);
  // Ignoring a signal discards those of ours that are on their way.
  real_signal.get()(number, SIG_IGN);
  if (is_own_process()) handled &= ~signal;
  change_real_mask(SIG_BLOCK, hidden & signal);
  return false;
}

sighandler_t change_handler(SignalFunction* real, int number, sighandler_t handler) {
  if (bit_of(number) != 0) added_to_mask[number] = 0;
  if ((handled & bit_of(number)) == 0) return real(number, handler);
  if (!absorbs_action(number, handler)) real(number, handler);
  return SIG_DFL;
}

/// An alternate stack may have room for one signal only, so ours waits while a handler runs there.
int change_action(int number, const struct sigaction* action, struct sigaction* old) {
  if (bit_of(number) == 0) return real_sigaction.get()(number, action, old);
  struct sigaction guarded = action ? *action : (struct sigaction){};
  const uint64_t added = (guarded.sa_flags & SA_ONSTACK) != 0 ? borrowed & ~bits_of(guarded.sa_mask) : 0;
  bits_of(guarded.sa_mask) |= added;
  if (real_sigaction.get()(number, action ? &guarded : nullptr, old) != 0) return -1;
  const uint64_t added_before = action ? added_to_mask[number].exchange(added) : added_to_mask[number].load();
  if (old) bits_of(old->sa_mask) &= ~added_before;
  return 0;
}

/// Gives back each signal that the program treats unlike the rest, so that the rest can speak for those that remain.
int change_mask(MaskFunction* real, int how, const sigset_t* wanted, sigset_t* old) {
  const bool is_valid = !wanted || how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
  if (!is_valid || (borrowed | kept_open) == 0) return real(how, wanted, old);
  const uint64_t actual = change_real_mask(SIG_BLOCK, 0);
  const uint64_t hidden = seemingly_blocked(actual);
  sigset_t set{};
  if (wanted) {
    set = *wanted;
    uint64_t& bits = bits_of(set);
    if (how == SIG_BLOCK) bits |= actual | hidden;
    if (how == SIG_UNBLOCK) bits = (actual | hidden) & ~bits;
    give_back(borrowed & (is_blanket(bits) ? ~bits : bits & ~actual));
    kept_open = borrowed & bits & ~actual;
    if (!is_blanket(bits)) kept_open = 0;
    bits &= ~kept_open;
  }
  const int result = real(SIG_SETMASK, wanted ? &set : nullptr, old);
  if (result == 0 && old) bits_of(*old) |= hidden;
  return result;
}

}  // namespace

__attribute__((used)) void spile_handle_signal(int number, siginfo_t* signal, void* context) {
  const SavedErrno saved;
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (!take_sample(*signal, interrupted)) pass_on(number, *signal, interrupted);
}

int default_signal() {
  return chosen_default;
}

int any_borrowed_signal() {
  const uint64_t signals = borrowed;
  return signals == 0 ? 0 : std::countr_zero(signals) + 1;
}

bool borrow_signal(int number) {
  struct sigaction action {};
  real_sigaction.get()(number, nullptr, &action);
  if ((claimed & bit_of(number)) != 0 || (action.sa_handler != SIG_DFL && action.sa_sigaction != spile_enter_handler)) {
    return false;
  }
  action.sa_sigaction = spile_enter_handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // Even cancellation waits, so that every sample which is begun gets finished.
  bits_of(action.sa_mask) = UINT64_MAX;
  handled |= bit_of(number);
  borrowed |= bit_of(number);
  return real_sigaction.get()(number, &action, nullptr) == 0;
}

bool is_borrowed(int number) {
  // Some runtimes set handlers without the C library.
  struct sigaction action {};
  real_sigaction.get()(number, nullptr, &action);
  return (borrowed & bit_of(number)) != 0 && action.sa_sigaction == spile_enter_handler;
}

void find_signal_functions() {
  real_sigaction.get();
  real_signal.get();
  real_sysv_signal.get();
  real_sigprocmask.get();
  real_pthread_sigmask.get();
}

void borrow_default_signal(bool wants_spare) {
  const char* text = secure_getenv(STP_SIGNAL_VARIABLE);
  const int named = text ? parse_signal(text) : 0;
  chosen_default = named != 0 ? named : SIGRTMAX;
  borrow_signal(chosen_default);
  if (wants_spare && named == 0) borrow_signal(SIGVTALRM);
  const uint64_t inherited = change_real_mask(SIG_BLOCK, 0);
  give_back(borrowed & (is_blanket(inherited) ? ~inherited : inherited));
  kept_open = borrowed & inherited;
  change_real_mask(SIG_UNBLOCK, kept_open);
}

void surrender_signal(int number) {
  if ((handled & bit_of(number)) == 0) return;
  absorbs_action(number, SIG_IGN);
  const struct sigaction by_default {};
  real_sigaction.get()(number, &by_default, nullptr);
}

void return_signals() {
  for (int number = 1; number <= SIGRTMAX; number++) surrender_signal(number);
  kept_open = 0;
}

TrueMask::TrueMask() : closed_(seemingly_blocked_now()) {
  if (closed_ != 0) change_real_mask(SIG_BLOCK, closed_);
}

TrueMask::~TrueMask() {
  const SavedErrno saved;
  if (closed_ != 0) change_real_mask(SIG_UNBLOCK, closed_ & borrowed);
}

SPILE_WRAPPER int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  if ((handled & bit_of(number)) == 0) return change_action(number, action, old);
  if (action && !absorbs_action(number, action->sa_handler)) change_action(number, action, nullptr);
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

SPILE_WRAPPER sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  return change_handler(real_sysv_signal.get(), number, handler);
}

SPILE_WRAPPER sighandler_t bsd_signal(int number, sighandler_t handler) noexcept {
  return change_handler(real_signal.get(), number, handler);
}

SPILE_WRAPPER sighandler_t sigset(int number, sighandler_t handler) noexcept {
  surrender_signal(number);
  return real_sigset.get()(number, handler);
}

SPILE_WRAPPER int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(real_sigprocmask.get(), how, set, old);
}

SPILE_WRAPPER int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(real_pthread_sigmask.get(), how, set, old);
}

}  // namespace spile::sampler
