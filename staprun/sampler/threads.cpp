#include "staprun/sampler/threads.hpp"

#include <sys/prctl.h>

#include "staprun/sampler/process.hpp"
#include "staprun/sampler/reports.hpp"
#include "staprun/sampler/timers.hpp"

/// The top of the stack to which the signal handler moves.
extern "C" {
__attribute__((used)) thread_local constinit void* spile_work_stack = nullptr;
}

namespace spile::sampler {

thread_local constinit Thread* this_thread = nullptr;

namespace {

// A mapping holds these, from the bottom. A thread with no alternate stack of its own gets ours, since it may be
// running on a coroutine's stack, or near the end of its own. The program's handlers that ask for one then run there
// too.
constexpr size_t guard_bytes = STP_LARGEST_PAGE_BYTES;
constexpr size_t alternate_bytes = size_t{128} * 1024;
constexpr size_t work_bytes = size_t{16} * 1024;
constexpr size_t mapping_bytes = guard_bytes + alternate_bytes + work_bytes + sizeof(Thread);

pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
Thread* threads;
std::atomic<bool> locks_memory;

char* mapping_of(Thread* thread) {
  return reinterpret_cast<char*>(thread + 1) - mapping_bytes;
}

bool is_ours(const stack_t& stack) {
  return this_thread && stack.ss_sp == mapping_of(this_thread) + guard_bytes;
}

bool is_disabled(const stack_t& stack) {
  return (stack.ss_flags & SS_DISABLE) != 0;
}

bool is_cramped(const stack_t& stack) {
  return !is_disabled(stack) && stack.ss_size < static_cast<size_t>(sysconf(_SC_MINSIGSTKSZ));
}

void set_cramped(bool is_cramped) {
  if (this_thread->is_cramped == is_cramped) return;
  // A signal that is on its way arrives as this is released.
  const ThreadsLock lock;
  this_thread->is_cramped = is_cramped;
  update_timer(*this_thread);
}

/// Returns whether the thread is left with one that is too small.
bool settle_alternate_stack() {
  stack_t current{};
  call_kernel(SYS_sigaltstack, nullptr, &current);
  const stack_t ours{mapping_of(this_thread) + guard_bytes, 0, alternate_bytes};
  if (is_disabled(current)) call_kernel(SYS_sigaltstack, &ours, nullptr);
  if (is_cramped(current)) report_left_out("a thread's alternate signal stack is too small for a signal");
  return is_cramped(current);
}

}  // namespace

ThreadsLock::ThreadsLock() : mask_(change_real_mask(SIG_BLOCK, UINT64_MAX)) {
  pthread_mutex_lock(&threads_lock);
}

ThreadsLock::~ThreadsLock() {
  pthread_mutex_unlock(&threads_lock);
  change_real_mask(SIG_SETMASK, mask_);
}

Thread* first_thread() {
  return threads;
}

Thread* create_thread_record() {
  auto* mapping = static_cast<char*>(map_memory(mapping_bytes));
  if (!mapping) return nullptr;
  if (locks_memory) munlock(mapping, mapping_bytes);
  mprotect(mapping, guard_bytes, PROT_NONE);
  return reinterpret_cast<Thread*>(mapping + mapping_bytes) - 1;
}

void destroy_thread_record(Thread* thread) {
  munmap(mapping_of(thread), mapping_bytes);
}

void enter_thread(Thread* thread, StackRange stack) {
  thread->id = gettid();
  thread->handle = pthread_self();
  thread->stack = stack;
  spile_work_stack = thread;
  this_thread = thread;
  thread->is_cramped = settle_alternate_stack();
  const ThreadsLock lock;
  call_kernel(SYS_prctl, PR_GET_NAME, thread->name.data());
  thread->next = threads;
  if (threads) threads->previous = thread;
  threads = thread;
  start_timing(*thread);
}

void leave_thread() {
  Thread* thread = this_thread;
  if (!thread) return;
  const ThreadsLock lock;
  stop_timing(*thread);
  (thread->previous ? thread->previous->next : threads) = thread->next;
  if (thread->next) thread->next->previous = thread->previous;
  stack_t current{};
  call_kernel(SYS_sigaltstack, nullptr, &current);
  const stack_t none{nullptr, SS_DISABLE, 0};
  const bool is_in_use = is_ours(current) && call_kernel(SYS_sigaltstack, &none, nullptr) != 0;
  this_thread = nullptr;
  spile_work_stack = nullptr;
  if (!is_in_use) destroy_thread_record(thread);
}

void forget_other_threads() {
  threads_lock = PTHREAD_MUTEX_INITIALIZER;
  threads = this_thread;
  if (!this_thread) return;
  this_thread->next = this_thread->previous = nullptr;
  this_thread->id = gettid();
  this_thread->timing.is_counted = this_thread->timing.has_timer = false;
}

void note_thread_name(pthread_t handle, const char* name) {
  if (this_thread && handle == this_thread->handle) return set_text(this_thread->name, {name, strnlen(name, 15)});
  if (!is_active() || !is_own_process()) return;
  const ThreadsLock lock;
  for (Thread* thread = threads; thread; thread = thread->next) {
    if (thread->handle == handle) set_text(thread->name, {name, strnlen(name, 15)});
  }
}

int change_alternate_stack(const stack_t* wanted, stack_t* old) {
  const bool is_watched = wanted && this_thread && is_active() && is_own_process();
  // Only the kernel may find out whether `wanted` can be read, so no signal must come until it has been judged.
  if (is_watched) set_cramped(true);
  const long result = call_kernel(SYS_sigaltstack, wanted, old);
  const SavedErrno saved;
  if (result == 0 && old && is_ours(*old)) *old = {nullptr, SS_DISABLE, 0};
  if (is_watched) set_cramped(settle_alternate_stack());
  return static_cast<int>(result);
}

void unlock_thread_records() {
  locks_memory = true;
  const ThreadsLock lock;
  for (Thread* thread = threads; thread; thread = thread->next) munlock(mapping_of(thread), mapping_bytes);
}

}  // namespace spile::sampler
