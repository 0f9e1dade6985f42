#include "staprun/sampler/timers.hpp"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>

#include "staprun/sampler/call_chain.hpp"

namespace spile::sampler {

constinit SampleQueue samples{};

namespace {

/// A thread that runs for this many periods without a signal is not receiving them.
constexpr uint64_t longest_silence = 50;

struct Thread {
  std::atomic<pid_t> id;  ///< 0 in a free entry.
  std::atomic<bool> has_timer;
  timer_t timer;
  // These are readings of the thread's CPU clock.
  uint64_t started_at;
  std::atomic<uint64_t> signalled_at;
  uint64_t sampled_at;
  uint64_t next_sample_at;
};

constinit std::array<Thread, 16384> threads{};
std::atomic<size_t> entries_used;
pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;

std::atomic<const Options*> active_options;
std::atomic<bool> is_silenced;
int timer_signal;
uint64_t tick;
uint64_t period;
uint64_t used_cpu_time;
std::atomic<uint64_t> lost_samples;

/// Holds off signals too: the program's handler might call exit(), which waits for the server, which needs the lock.
class ThreadsLock {
 public:
  ThreadsLock() : mask_(change_real_mask(SIG_BLOCK, UINT64_MAX)) { pthread_mutex_lock(&threads_lock); }
  ThreadsLock(const ThreadsLock&) = delete;
  ThreadsLock& operator=(const ThreadsLock&) = delete;
  ~ThreadsLock() {
    pthread_mutex_unlock(&threads_lock);
    change_real_mask(SIG_SETMASK, mask_);
  }

 private:
  uint64_t mask_;
};

/// As pthread_getcpuclockid makes it.
clockid_t cpu_clock_of(pid_t thread) {
  constexpr unsigned per_thread_run_time = 6;
  return static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | per_thread_run_time);
}

Thread* find_thread(pid_t id) {
  Thread* end = threads.data() + entries_used;
  Thread* found = std::find_if(threads.data(), end, [id](const Thread& thread) { return thread.id == id; });
  return found == end ? nullptr : found;
}

void silence(const Thread& thread) {
  const itimerspec never{};
  if (thread.has_timer) timer_settime(thread.timer, 0, &never, nullptr);
}

/// The timer fires on every tick that finds the thread running, and take_sample() picks among those. A timer set to
/// the period would never fire in a thread that lives for less.
void arm(Thread& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = timer_signal;
  event.sigev_value.sival_ptr = &thread;
  event._sigev_un._tid = thread.id;
  thread.has_timer = timer_create(cpu_clock_of(thread.id), &event, &thread.timer) == 0;
  const itimerspec every_tick{.it_interval = to_timespec(tick / 16), .it_value = to_timespec(1)};
  if (thread.has_timer && !is_silenced) timer_settime(thread.timer, 0, &every_tick, nullptr);
  if (is_silenced) silence(thread);
}

void add_thread(pid_t id, uint64_t cpu_time) {
  Thread* thread = find_thread(0);
  if (!thread && entries_used == threads.size()) return;
  if (!thread) thread = &threads[entries_used++];
  thread->started_at = thread->signalled_at = thread->sampled_at = cpu_time;
  thread->next_sample_at = 0;
  thread->id = id;
  arm(*thread);
}

void remove_thread(Thread& thread) {
  if (thread.has_timer.exchange(false)) timer_delete(thread.timer);
  const uint64_t signalled_at = thread.signalled_at;
  const uint64_t cpu_time = std::max(read_clock(cpu_clock_of(thread.id)), signalled_at);
  used_cpu_time += cpu_time - thread.started_at;
  if (cpu_time - signalled_at > longest_silence * tick) lost_samples += (cpu_time - signalled_at) / period;
  thread.id = 0;
}

bool is_due(Thread& thread, uint64_t cpu_time) {
  if (period == tick) return true;
  if (thread.next_sample_at == 0) {
    // The first tick stands for a whole one. A random phase gives each thread its share, however brief it is.
    constexpr uint64_t scrambler = 0x9e3779b97f4a7c15;
    const uint64_t phase = (read_clock(CLOCK_MONOTONIC) * scrambler >> 16) % period;
    thread.next_sample_at = cpu_time + phase + 1 - std::min(tick, cpu_time + phase);
  }
  if (cpu_time < thread.next_sample_at) return false;
  thread.next_sample_at = std::max(thread.next_sample_at + period, cpu_time - std::min(cpu_time, period));
  return true;
}

}  // namespace

void start_timers(const Options& options, int signal_number) {
  const ThreadsLock lock;
  tick = stp_tick_ns();
  period = std::max(second / options.frequency, tick);
  timer_signal = signal_number;
  used_cpu_time = 0;
  lost_samples = 0;
  is_silenced = false;
  samples.clear();
  active_options = &options;
}

bool time_thread(pid_t thread) {
  const ThreadsLock lock;
  if (!active_options.load()->selects(thread)) return false;
  const uint64_t cpu_time = read_clock(cpu_clock_of(thread));
  if (cpu_time != 0 && !find_thread(thread)) add_thread(thread, cpu_time);
  return true;
}

void forget_ended_threads() {
  const ThreadsLock lock;
  for (size_t i = 0; i < entries_used; i++) {
    if (threads[i].id != 0 && read_clock(cpu_clock_of(threads[i].id)) == 0) remove_thread(threads[i]);
  }
}

stp_end_reply stop_timers() {
  const ThreadsLock lock;
  active_options = nullptr;
  for (size_t i = 0; i < entries_used; i++) {
    if (threads[i].id != 0) remove_thread(threads[i]);
  }
  entries_used = 0;
  return {used_cpu_time, lost_samples};
}

void note_thread_start() {
  if (!active_options) return;
  const ThreadsLock lock;
  const Options* options = active_options;
  if (options && options->selects(gettid()) && !find_thread(gettid())) add_thread(gettid(), 0);
}

void note_thread_end() {
  if (!active_options) return;
  const ThreadsLock lock;
  if (Thread* thread = find_thread(gettid())) remove_thread(*thread);
}

void forget_timers() {
  threads_lock = PTHREAD_MUTEX_INITIALIZER;
  active_options = nullptr;
  entries_used = 0;
}

void silence_timers() {
  is_silenced = true;
  for (size_t i = 0; i < entries_used; i++) silence(threads[i]);
}

bool take_sample(const siginfo_t& signal, const ucontext_t& context) {
  auto* thread = static_cast<Thread*>(signal.si_value.sival_ptr);
  if (signal.si_code != SI_TIMER || thread < threads.data() || thread >= threads.data() + threads.size()) return false;
  // The signal may have been blocked since an earlier session.
  if (thread->id != gettid()) return true;

  const uint64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
  thread->signalled_at = cpu_time;
  if (!is_due(*thread, cpu_time)) return true;
  const uint64_t since_last = cpu_time - thread->sampled_at;
  thread->sampled_at = cpu_time;
  const bool is_queued = samples.push([&](Sample& sample) {
    sample.info = {.time = read_clock(CLOCK_MONOTONIC),
                   .tid = static_cast<stp_u32>(thread->id),
                   .period = static_cast<stp_u32>(std::min<uint64_t>(since_last, UINT32_MAX)),
                   .address_count = walk_call_chain(context, sample.addresses)};
    prctl(PR_GET_NAME, sample.thread_name.data());
  });
  if (!is_queued) lost_samples++;
  return true;
}

}  // namespace spile::sampler
