#include "staprun/sampler/life_cycle.hpp"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <threads.h>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/loadable.hpp"
#include "staprun/sampler/new_programs.hpp"
#include "staprun/sampler/reports.hpp"
#include "staprun/sampler/server.hpp"
#include "staprun/sampler/timers.hpp"

/// What glibc's pthread_atfork calls.
extern "C" __attribute__((weak)) int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void*);

namespace spile::sampler {
namespace {

Hidden<pid_t()> real_fork("fork");
Hidden<pid_t()> real_plain_fork("_Fork");
Hidden<int(int, int)> real_daemon("daemon");
Hidden<int(void*)> real_dlclose("dlclose");
Hidden<int(thrd_t*, thrd_start_t, void*)> real_thrd_create("thrd_create");
Hidden<int(pthread_t, const char*)> real_pthread_setname("pthread_setname_np");

/// Keeps an estimate of a stack's lower end on the safe side.
constexpr uint64_t stack_margin = 4096;

std::atomic<int> living_threads = 1;
/// Its destructor runs as a thread ends, however it does so.
pthread_key_t end_key;
constinit Options reporting_options{};

void end_thread(void* /*value*/) {
  if (mode == Mode::confined) return;
  const SavedErrno saved;
  leave_thread();
  // Left alone, the server would keep the process alive, and its exit handlers from the program's descriptors.
  if (--living_threads == 0) stop_server();
}

/// The kernel puts the program's name at the top.
StackRange main_stack() {
  constexpr uint64_t most_bytes = uint64_t{1} << 30;
  rlimit limit{};
  if (gettid() != getpid() || getrlimit(RLIMIT_STACK, &limit) != 0) return {};
  const uint64_t top = getauxval(AT_EXECFN) & ~uint64_t{7};
  return {top - std::min<uint64_t>(limit.rlim_cur, most_bytes) + 2 * stack_margin, top};
}

template <typename Result>
Result launch_thread(void* record) {
  auto* thread = static_cast<Thread*>(record);
  const Thread::Launch launch = thread->launch;
  kept_open = launch.kept_open;
  if (is_active()) {
    pthread_setspecific(end_key, &end_key);
    // glibc keeps a thread's descriptor at the top of its stack.
    const uint64_t top = pthread_self();
    enter_thread(thread, {top - launch.stack_bytes + stack_margin, top});
  }
  errno = 0;
  // As a tail call, this leaves no frame of ours in the thread's stacks.
  return reinterpret_cast<Result (*)(void*)>(launch.routine)(launch.argument);
}

size_t stack_bytes_of(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(attributes ? attributes : &defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

/// `create` takes a routine and its argument, and returns 0 if it has made a thread.
template <typename Result, typename Create>
int create_thread(const pthread_attr_t* attributes, Result (*routine)(void*), void* argument, const Create& create) {
  ensure_started();
  Thread* thread = is_active() && is_own_process() ? create_thread_record() : nullptr;
  if (!thread) return create(routine, argument);
  thread->launch = {reinterpret_cast<void*>(routine), argument, stack_bytes_of(attributes), kept_open};
  living_threads++;
  if (create(launch_thread<Result>, thread) == 0) return 0;
  living_threads--;
  destroy_thread_record(thread);
  // Our memory may have been the last straw.
  return create(routine, argument);
}

void start_reporting() {
  begin_address_space();
  reporting_options.frequency = reports.header().frequency;
  if (reporting_options.frequency == 0) return;
  if (any_borrowed_signal() == 0) report_left_out(signals_in_use_reason);
  start_timers(reporting_options, any_borrowed_signal());
}

/// `variable` is the value of `queue_variable`.
Mode join_staprun(const char* variable) {
  const auto segment = static_cast<int>(take_number(variable));
  const uint64_t key = take_number(variable);
  const ProcessStatus status = read_process_status();
  // staprun names a program from which it does not hear.
  if (status.seccomp_filters > take_number(variable)) return Mode::confined;
  if (!open_shared_queue(segment, key)) return Mode::left_out;
  own_process = getpid();
  report_news(Report::Kind::start, own_process, program_invocation_short_name);
  if (!can_walk_call_chains()) {
    report_left_out("its C library is not glibc 2.35 or later");
  } else if (status.is_traced) {
    report_left_out(traced_reason);
  } else {
    return Mode::reporting;
  }
  return Mode::left_out;
}

__attribute__((constructor)) void load() {
  ensure_started();
}

/// Under staprun the samples are already safe, and a filter that no wrapper saw might forbid any call of ours.
__attribute__((destructor)) void unload() {
  if (mode == Mode::serving) finish_session();
}

}  // namespace

void ensure_started() {
  Mode unstarted = Mode::unstarted;
  if (!mode.compare_exchange_strong(unstarted, Mode::left_out)) return;
  const SavedErrno saved;
  real_fork.get();
  real_plain_fork.get();
  find_signal_functions();
  prepare_for_new_programs();
  const char* queue = secure_getenv(queue_variable);
  if (queue) {
    mode = join_staprun(queue);
  } else if (can_walk_call_chains() && !read_process_status().is_traced) {
    mode = Mode::serving;
  }
  if (!is_active()) return;

  own_process = getpid();
  Thread* thread = create_thread_record();
  if (!thread || pthread_key_create(&end_key, end_thread) != 0) {
    report_left_out("it has no memory to spare");
    mode = Mode::left_out;
    return;
  }
  pthread_setspecific(end_key, &end_key);
  __register_atfork(nullptr, nullptr, restart_in_child, nullptr);
  enter_thread(thread, main_stack());
  borrow_default_signal(mode == Mode::reporting);
  if (mode == Mode::reporting) start_reporting();
  start_server();
  wait_for_server();
}

void restart_in_child() {
  if (mode == Mode::confined) return;
  const SavedErrno saved;
  own_process = getpid();
  forget_timers();
  forget_server();
  forget_other_threads();
  living_threads = 1;
  if (mode == Mode::reporting) start_reporting();
}

void withdraw(const char* reason, Mode final_mode) {
  ensure_started();
  if (mode == Mode::confined) return;
  const SavedErrno saved;
  if (is_active()) report_news(Report::Kind::left_out, getpid(), program_invocation_short_name, reason);
  if (is_active() && is_own_process()) {
    stop_server(reason);
    stop_timers();
    return_signals();
    leave_thread();
  }
  mode = final_mode;
}

SPILE_WRAPPER int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*),
                                 void* argument) noexcept {
  return create_thread(attributes, routine, argument, [&](void* (*first)(void*), void* value) {
    return real_pthread_create.get()(thread, attributes, first, value);
  });
}

SPILE_WRAPPER int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  static_assert(thrd_success == 0);
  return create_thread(nullptr, routine, argument,
                       [&](thrd_start_t first, void* value) { return real_thrd_create.get()(thread, first, value); });
}

SPILE_WRAPPER int pthread_setname_np(pthread_t thread, const char* name) noexcept {
  const int error = real_pthread_setname.get()(thread, name);
  if (error == 0) note_thread_name(thread, name);
  return error;
}

/// A child's server cannot start in a fork handler: an allocator's handler may have yet to release its locks.
SPILE_WRAPPER pid_t fork() noexcept {
  const pid_t child = real_fork.get()();
  if (child == 0) start_server();
  return child;
}

SPILE_WRAPPER pid_t _Fork() noexcept {
  const pid_t child = real_plain_fork.get()();
  if (child == 0) restart_in_child();
  return child;
}

SPILE_WRAPPER int daemon(int keeps_folder, int keeps_files) noexcept {
  const int result = real_daemon.get()(keeps_folder, keeps_files);
  if (result == 0) start_server();
  return result;
}

SPILE_WRAPPER int dlclose(void* library) noexcept {
  flush_samples();
  const int result = real_dlclose.get()(library);
  note_unmapping();
  forget_reported_code();
  return result;
}

SPILE_WRAPPER const char* __asan_default_options() {
  return sanitizer_option;
}

}  // namespace spile::sampler
