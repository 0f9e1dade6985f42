// The exchange with one profiler. Only the server's thread runs it.
#pragma once

#include <poll.h>

#include "staprun/sampler/mappings.hpp"
#include "staprun/sampler/report_queue.hpp"
#include "staprun/sampler/timers.hpp"

namespace spile::sampler {

/// It is large, and starts as zeros.
class Connection {
 public:
  enum class State { closed, awaiting_start, sampling, closing };

  State state() const { return state_; }
  /// Drops any profiler that has not started.
  void open(int descriptor);
  /// In a forked child, where the socket is not.
  void forget() { state_ = State::closed; }

  pollfd wait() const;
  /// While sampling, how long to let samples gather.
  int pause_ms() const { return pause_ms_; }
  /// Reads the profiler's messages, and sends whatever there is to send.
  void serve();
  /// Makes the final reply. The connection closes once that has been sent.
  /// A `reason` is for a session that the profiler did not end.
  void finish(const char* reason = nullptr);
  void close();

  /// Any thread may say that an address could now belong to other code.
  void note_unmapping() { are_mappings_stale_ = true; }

 private:
  struct KnownThread {
    pid_t id;
    ThreadName name;
  };

  void receive();
  void start(const char* text);
  void refuse(const char* reason);
  void notify(const char* reason);
  const char* signal_in_use();

  void name_thread(pid_t id, const ThreadName& name, uint64_t time);
  void adjust_pause();
  bool is_scan_due() const;
  void scan();
  void forward_samples();
  void forward(const Report& sample, bool& has_scanned);

  std::atomic<State> state_{};
  int descriptor_{};
  int signal_number_{};
  int pause_ms_{};
  int longest_pause_ms_{};
  uint64_t samples_before_pause_{};
  uint64_t scanned_at_{};
  uint64_t scan_cost_{};
  uint64_t samples_before_scan_{};
  uint64_t dropped_samples_{};
  std::atomic<bool> are_mappings_stale_{};
  Options options_{};
  std::array<char, 160> reason_{};
  std::array<KnownThread, 4096> known_threads_{};  ///< By ID. A clash only repeats a message.
  Mappings mappings_{};
  stp_frame_reader inbox_{};
  Outbox outbox_{};
};

}  // namespace spile::sampler
