#include "staprun/sampler/timers.hpp"

#include <algorithm>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/process.hpp"
#include "staprun/sampler/reports.hpp"

namespace spile::sampler {
namespace {

/// A thread that runs for this many ticks without a signal is not receiving them.
constexpr uint64_t longest_silence = 50;
/// A timer's interval is this part of a tick, so its count of overruns tells how much CPU time has passed.
constexpr uint64_t steps_per_tick = 1000;

std::atomic<const Options*> active_options;
int timer_signal;  ///< Or 0. Its address marks our timers' signals.
uint64_t tick;
uint64_t period;
uint64_t session_started_at;
uint64_t program_time_at_start;

/// CPU time.
struct Account {
  uint64_t used;
  uint64_t unsignalled;
};

Account of_ended_threads;

/// As pthread_getcpuclockid makes it.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned per_thread_run_time = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | per_thread_run_time);
}

/// Without that of the server, which is the caller if there is one.
uint64_t program_cpu_time() {
  const uint64_t of_server = mode == Mode::serving ? read_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - of_server;
}

void add_to_account(Account& account, const Thread& thread) {
  if (!thread.timing.is_counted) return;
  const uint64_t signalled_at = thread.timing.signalled_at;
  const uint64_t cpu_time = std::max(read_clock(cpu_clock_of(thread.id)), signalled_at);
  account.used += cpu_time - thread.timing.started_at;
  if (cpu_time - signalled_at > longest_silence * tick) account.unsignalled += cpu_time - signalled_at;
}

stp_end_reply totals() {
  if (!active_options) return {};
  Account account = of_ended_threads;
  for (const Thread* thread = first_thread(); thread; thread = thread->next) add_to_account(account, *thread);
  // The C library starts some threads without pthread_create. Starting and ending a known one takes a little too.
  const uint64_t all = program_cpu_time() - program_time_at_start;
  const uint64_t of_strangers = all - std::min(all, account.used);
  if (active_options.load()->thread_count == 0 && of_strangers > std::max(longest_silence * tick, account.used / 4)) {
    account.unsignalled += of_strangers;
  }
  return {account.used, account.unsignalled / period};
}

void delete_timer(Thread& thread) {
  if (std::exchange(thread.timing.has_timer, false)) call_kernel(SYS_timer_delete, thread.timing.timer);
}

/// The timer fires on every tick that finds the thread running, and take_sample() picks among those. A timer set to
/// the period would never fire in a thread that lives for less.
void create_timer(Thread& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = timer_signal;
  event.sigev_value.sival_ptr = &timer_signal;
  event._sigev_un._tid = thread.id;
  Thread::Timing& timing = thread.timing;
  timing.has_timer = call_kernel(SYS_timer_create, cpu_clock_of(thread.id), &event, &timing.timer) == 0;
  if (!timing.has_timer) return report_left_out("it can have no more timers; see 'ulimit -i'");

  // Time without a timer belongs to no sample.
  const uint64_t cpu_time = read_clock(cpu_clock_of(thread.id));
  const uint64_t silence = cpu_time - std::min<uint64_t>(cpu_time, timing.signalled_at);
  if (silence > longest_silence * tick) of_ended_threads.unsignalled += silence;
  timing.signalled_at = timing.sampled_at = cpu_time;
  const itimerspec every_tick{.it_interval = to_timespec(tick / steps_per_tick), .it_value = to_timespec(1)};
  call_kernel(SYS_timer_settime, timing.timer, 0, &every_tick, nullptr);
}

bool is_due(Thread& thread, uint64_t cpu_time) {
  if (period == tick) return true;
  uint64_t& next_sample_at = thread.timing.next_sample_at;
  if (next_sample_at == 0) {
    // The first tick stands for a whole one. A random phase gives each thread its share, however brief it is.
    constexpr uint64_t scrambler = 0x9e3779b97f4a7c15;
    const uint64_t phase = ((read_clock(CLOCK_MONOTONIC_COARSE) + thread.id) * scrambler >> 16) % period;
    next_sample_at = cpu_time + phase + 1 - std::min(tick, cpu_time + phase);
  }
  if (cpu_time < next_sample_at) return false;
  next_sample_at = std::max(next_sample_at + period, cpu_time - std::min(cpu_time, period));
  return true;
}

}  // namespace

void update_timer(Thread& thread) {
  if (!thread.timing.is_counted || thread.is_cramped || timer_signal == 0) return delete_timer(thread);
  if (!thread.timing.has_timer) create_timer(thread);
}

void start_timing(Thread& thread) {
  const Options* options = active_options;
  if (!options || !options->selects(thread.id)) return;
  Thread::Timing& timing = thread.timing;
  timing.is_counted = true;
  timing.signalled_at = timing.started_at = read_clock(cpu_clock_of(thread.id));
  timing.next_sample_at = 0;
  update_timer(thread);
}

void stop_timing(Thread& thread) {
  delete_timer(thread);
  add_to_account(of_ended_threads, thread);
  thread.timing.is_counted = false;
}

void start_timers(const Options& options, int signal_number) {
  const ThreadsLock lock;
  tick = stp_tick_ns();
  period = std::max(second / options.frequency, tick);
  timer_signal = signal_number;
  of_ended_threads = {};
  session_started_at = read_clock(CLOCK_MONOTONIC);
  program_time_at_start = program_cpu_time();
  active_options = &options;
  for (Thread* thread = first_thread(); thread; thread = thread->next) start_timing(*thread);
}

stp_end_reply stop_timers() {
  const ThreadsLock lock;
  for (Thread* thread = first_thread(); thread; thread = thread->next) stop_timing(*thread);
  const stp_end_reply result = totals();
  active_options = nullptr;
  return result;
}

void forget_timers() {
  active_options = nullptr;
}

void change_timer_signal() {
  const ThreadsLock lock;
  if (!active_options || timer_signal == 0 || is_borrowed(timer_signal)) return;
  // A profiler that connects has chosen its signal.
  timer_signal = mode == Mode::reporting ? any_borrowed_signal() : 0;
  if (timer_signal == 0) report_left_out(signals_in_use_reason);
  for (Thread* thread = first_thread(); thread; thread = thread->next) {
    delete_timer(*thread);
    update_timer(*thread);
  }
}

bool take_sample(const siginfo_t& signal, const ucontext_t& context) {
  if (signal.si_code != SI_TIMER || signal.si_value.sival_ptr != &timer_signal) return false;
  // The signal may have been blocked since an earlier session.
  if (!this_thread || !active_options) return true;

  Thread& thread = *this_thread;
  const uint64_t cpu_time = thread.timing.signalled_at += (signal.si_overrun + uint64_t{1}) * (tick / steps_per_tick);
  if (!is_due(thread, cpu_time)) return true;
  const uint64_t since_last = cpu_time - std::exchange(thread.timing.sampled_at, cpu_time);
  if (reports.backlog() >= reports.sample_capacity()) {
    reports.header().lost_samples++;
    return true;
  }
  std::array<uint64_t, STP_DEEPEST_SAMPLE> addresses;
  // The exact clock may need a system call, or an instruction that the program has turned off. This one has just
  // ticked.
  const stp_sample_info sample{.time = std::max(read_clock(CLOCK_MONOTONIC_COARSE), session_started_at),
                               .tid = static_cast<stp_u32>(thread.id),
                               .period = static_cast<stp_u32>(std::min<uint64_t>(since_last, UINT32_MAX)),
                               .address_count = walk_call_chain(context, thread.stack, addresses, report_code)};
  report_sample(sample, thread.name, addresses.data());
  return true;
}

}  // namespace spile::sampler
