#include "staprun/sampler/connection.hpp"

#include <fcntl.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <utility>

#include "staprun/sampler/borrowed_signal.hpp"
#include "staprun/sampler/process.hpp"
#include "staprun/sampler/reports.hpp"

namespace spile::sampler {
namespace {

// The sampler's own work follows the program's CPU time, so a program that mostly waits pays no larger a share.
constexpr uint64_t shortest_scan_interval = 200 * millisecond;
constexpr uint64_t longest_scan_interval = second;
constexpr uint64_t scan_share_divisor = 400;
constexpr int shortest_pause_ms = 20;
constexpr int longest_pause_ms = 160;
constexpr uint64_t samples_worth_waking_for = 8;

uint64_t samples_so_far() {
  return reports.header().tickets_given;
}

bool read_name(pid_t id, ThreadName& name) {
  std::array<char, 48> path;
  snprintf(path.data(), path.size(), "/proc/self/task/%d/comm", id);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t length = read(file, name.data(), name.size());
  close(file);
  // In place of the newline.
  if (length > 0) name[length - 1] = '\0';
  return length > 0;
}

}  // namespace

void Connection::open(int descriptor) {
  close();
  descriptor_ = descriptor;
  inbox_.start = inbox_.end = inbox_.padding = 0;
  outbox_.clear();
  state_ = State::awaiting_start;
}

void Connection::close() {
  if (state_ == State::sampling) stop_timers();
  if (state_ != State::closed) ::close(descriptor_);
  state_ = State::closed;
}

pollfd Connection::wait() const {
  const int events = (state_ == State::closing ? 0 : POLLIN) | (outbox_.is_empty() ? 0 : POLLOUT);
  return {state_ == State::closed ? -1 : descriptor_, static_cast<short>(events), 0};
}

void Connection::serve() {
  if (state_ == State::awaiting_start || state_ == State::sampling) receive();
  if (state_ == State::sampling && !is_borrowed(signal_number_)) finish(signal_in_use());
  if (state_ == State::sampling) {
    forward_samples();
    if (is_scan_due()) scan();
    adjust_pause();
  }
  if (state_ == State::closed) return;
  if (!outbox_.send_to(descriptor_) || (state_ == State::closing && outbox_.is_empty())) close();
}

void Connection::receive() {
  const ssize_t count = stp_receive_frames(&inbox_, descriptor_);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return close();
  stp_sampler_message message;
  while (state_ != State::closing) {
    const stp_frame_result result = stp_next_frame(&inbox_, &message);
    if (result == STP_FRAME_AWAITED) return;
    if (result == STP_FRAME_BROKEN) return close();
    if (message.type == STP_END_PROFILING) finish();
    if (message.type != STP_START_PROFILING) continue;
    if (result == STP_FRAME_DECODED && state_ == State::awaiting_start) {
      start(message.rest);
    } else {
      outbox_.add(STP_START_PROFILING_REPLY, "", Outbox::with_nul("error"));
    }
  }
}

void Connection::start(const char* text) {
  if (const char* fault = options_.parse(text)) return refuse(fault);
  const auto exists = [](pid_t id) { return call_kernel(SYS_tgkill, getpid(), id, 0) == 0 && id != gettid(); };
  const pid_t* chosen = options_.threads.data();
  if (options_.thread_count != 0 && std::none_of(chosen, chosen + options_.thread_count, exists)) {
    return refuse("tids= names no thread of this process");
  }
  if (read_process_status().is_traced) return refuse(traced_reason);
  signal_number_ = options_.signal_number != 0 ? options_.signal_number : default_signal();
  if (!borrow_signal(signal_number_)) return refuse(signal_in_use());

  outbox_.add(STP_START_PROFILING_REPLY, "", Outbox::with_nul("ok"));
  known_threads_.fill({});
  mappings_.forget();
  scanned_at_ = 0;
  pause_ms_ = shortest_pause_ms;
  // Even if every CPU gets busy during a pause, the queue must not fill.
  const auto safe_pause = static_cast<int>(reports.sample_capacity() / 2 * stp_tick_ns() / millisecond / get_nprocs());
  longest_pause_ms_ = std::clamp(safe_pause, shortest_pause_ms, longest_pause_ms);
  dropped_samples_ = 0;
  reports.drain([](const Report&) {});
  reports.header().lost_samples = 0;
  reports.header().wants_python = options_.wants_python ? 1 : 0;
  if (options_.wants_python) forget_reported_sources();
  start_timers(options_, signal_number_);
  state_ = State::sampling;
}

void Connection::refuse(const char* reason) {
  notify(reason);
  outbox_.add(STP_START_PROFILING_REPLY, "", Outbox::with_nul("error"));
}

void Connection::notify(const char* reason) {
  if (options_.wants_notices) outbox_.add(STP_SAMPLER_NOTICE, "", Outbox::with_nul(reason));
}

const char* Connection::signal_in_use() {
  snprintf(reason_.data(), reason_.size(),
           "it uses signal %d, which the sampler needs; set " STP_SIGNAL_VARIABLE " to a free one, from 34 to 64",
           signal_number_);
  return reason_.data();
}

void Connection::finish(const char* reason) {
  if (state_ == State::closed || state_ == State::closing) return;
  if (reason) notify(reason);
  stp_end_reply totals{};
  if (state_ == State::sampling) {
    forward_samples();
    scan();
    totals = stop_timers();
    forward_samples();
    totals.lost_samples += dropped_samples_ + reports.header().lost_samples;
  }
  outbox_.add_fields(STP_END_PROFILING_REPLY, totals);
  state_ = State::closing;
}

void Connection::name_thread(pid_t id, const ThreadName& name, uint64_t time) {
  KnownThread& known = known_threads_[id % known_threads_.size()];
  if (known.id == id && std::strcmp(known.name.data(), name.data()) == 0) return;
  const stp_thread_info info{time, static_cast<stp_u32>(id)};
  if (outbox_.add_fields(STP_THREAD_INFO, info, Outbox::with_nul(name.data()))) known = {id, name};
}

void Connection::adjust_pause() {
  const uint64_t head = samples_so_far();
  const uint64_t count = head - std::exchange(samples_before_pause_, head);
  if (count < samples_worth_waking_for / 2) pause_ms_ = std::min(pause_ms_ * 2, longest_pause_ms_);
  if (count > samples_worth_waking_for) pause_ms_ = std::max(pause_ms_ / 2, shortest_pause_ms);
}

bool Connection::is_scan_due() const {
  const uint64_t interval = read_clock(CLOCK_MONOTONIC) - scanned_at_;
  const uint64_t earned = scan_cost_ * scan_share_divisor;
  if (scanned_at_ == 0 || interval >= std::max(longest_scan_interval, earned)) return true;
  return interval >= shortest_scan_interval && (samples_so_far() - samples_before_scan_) * stp_tick_ns() >= earned;
}

/// Finds what no sample has shown: idle threads, names that were set through /proc, and unused code.
/// Samples carry names too, so forward them first: an older name must not follow a newer.
void Connection::scan() {
  const uint64_t now = read_clock(CLOCK_MONOTONIC);
  const uint64_t cpu_time = read_clock(CLOCK_THREAD_CPUTIME_ID);
  {
    const ThreadsLock lock;
    for (Thread* thread = first_thread(); thread; thread = thread->next) {
      ThreadName name;
      if (!options_.selects(thread->id) || !read_name(thread->id, name)) continue;
      set_text(thread->name, name.data());
      name_thread(thread->id, name, now);
    }
  }
  mappings_.scan(outbox_);
  scanned_at_ = now;
  samples_before_scan_ = samples_so_far();
  scan_cost_ = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
}

void Connection::forward_samples() {
  bool has_scanned = false;
  reports.drain([&](const Report& report) {
    if (report.kind == Report::Kind::sample) return forward(report, has_scanned);
    if (!outbox_.add_fields(STP_SOURCE_INFO, stp_source_info{report.code.start}, report.texts()))
      forget_reported_sources();
  });
}

/// One scan serves for all the samples that were taken before it.
void Connection::forward(const Report& sample, bool& has_scanned) {
  const std::span addresses(sample.addresses.data(), sample.sample.address_count);
  const auto is_known = [this](uint64_t address) { return STP_IS_SOURCE_WORD(address) || mappings_.holds(address); };
  if (!has_scanned && (are_mappings_stale_.exchange(false) || !std::ranges::all_of(addresses, is_known))) {
    mappings_.scan(outbox_);
    has_scanned = true;
  }
  name_thread(static_cast<pid_t>(sample.sample.tid), sample.name, sample.sample.time);
  const std::string_view chain(reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes());
  if (!outbox_.add_fields(STP_SAMPLE_INFO, sample.sample, chain)) dropped_samples_++;
}

}  // namespace spile::sampler
