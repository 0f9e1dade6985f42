// Carries records from the trace files to the output: merged into one text or, in bulk mode, as they are.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "base/rotating_output.hpp"
#include "staprun/reporter.hpp"
#include "staprun/trace_merger.hpp"

namespace spile::staprun {

/// Where the user wants the output. No file is touched until the script is known to load.
struct OutputPlan {
  /// Borrowed. Used if there is no `file`, but in bulk mode only if `takes_bulk`.
  int descriptor = 1;
  std::string name = "standard output";
  bool takes_bulk = false;
  std::optional<std::string> file;
  Rotation rotation;
  bool is_daemon = false;
};

class TraceOutput {
 public:
  using Clock = std::chrono::steady_clock;

  /// Creates the files, or throws. After that, a failure is reported and `on_failure` is called.
  TraceOutput(const std::vector<FileDescriptor>& traces, const OutputPlan& plan, bool is_bulk, Reporter& reporter,
              std::function<void()> on_failure);

  /// See OutputStream::watch.
  void watch(int descriptor, const std::function<bool()>& on_ready);
  /// For a script that others have read from, or overwritten. See stp_attach_message.
  void resume_after(uint32_t last_sequence) { merger_.resume_after(last_sequence); }

  void add_waits(std::vector<pollfd>& waits) const;
  /// When transfer() is due even if nothing is ready.
  std::optional<Clock::time_point> deadline() const { return gap_deadline_; }
  /// `waits` starts with what add_waits() gave.
  void transfer(const std::vector<pollfd>& waits);
  /// Transfers what has been printed so far.
  void catch_up();
  /// The script has ended: transfers all that is left.
  void finish();
  /// The script runs on: writes out what was already read.
  void leave();
  void switch_files();
  /// Adds the typed records of the warnings and errors so far. They wait, as one may come in the middle of a write.
  void write_messages();

 private:
  bool read_all();
  void write_what_was_read();
  void write_merged();
  void write_unmerged(size_t file);
  void deliver(RotatingOutput& output, const TraceMerger::Batch& batch);
  void guarded(const std::function<void()>& step);
  void skip_gap();

  TraceMerger merger_;
  bool is_bulk_;
  Reporter& reporter_;
  std::function<void()> on_failure_;
  std::vector<RotatingOutput> outputs_;  ///< In bulk mode, one for each trace file.
  std::optional<Clock::time_point> gap_deadline_;
  bool has_failed_ = false;
};

}  // namespace spile::staprun
