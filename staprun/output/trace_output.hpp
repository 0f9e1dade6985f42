// Carries records from the trace files to the output: merged into one sink or, in bulk mode, into one for each file.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "staprun/output/reporter.hpp"
#include "staprun/output/sink.hpp"
#include "staprun/output/stacks.hpp"
#include "staprun/output/trace_merger.hpp"

namespace spile::staprun {

class TraceOutput {
 public:
  using Clock = std::chrono::steady_clock;

  /// Throws if the files could not be written. After that, a failure is reported and `on_failure` is called.
  TraceOutput(const std::vector<FileDescriptor>& traces, const OutputPlan& plan, bool is_bulk, Reporter& reporter,
              std::function<void()> on_failure);

  /// For a script that sends stacks.
  void read_stacks_with(StackReader reader);
  /// The script has started, so the files are made now if nothing has been written yet.
  void start();
  /// See OutputStream::watch.
  void watch(int descriptor, const std::function<bool()>& on_ready);
  /// For a script that others have read from, or overwritten. See stp_attach_message.
  void resume_after(uint32_t last_sequence) { merger_.resume_after(last_sequence); }

  void add_waits(std::vector<pollfd>& waits) const;
  /// When transfer() is due even if nothing is ready.
  std::optional<Clock::time_point> deadline() const;
  /// `waits` starts with what add_waits() gave.
  void transfer(const std::vector<pollfd>& waits);
  /// Transfers what has been printed so far.
  void catch_up();
  /// The script has ended: transfers all that is left.
  void finish();
  /// The script runs on: writes out what was already read.
  void leave();
  /// After either of those, and the last messages.
  void close();
  void switch_files();
  /// For records that do not come through the trace files.
  void write(std::string_view records);
  /// Adds the typed records of the warnings and errors so far. They wait, as one may come in the middle of a write.
  void write_messages();

 private:
  bool read_all();
  void write_what_was_read();
  void write_merged();
  void write_unmerged(size_t file);
  void deliver(Sink& output, const TraceMerger::Batch& batch);
  void take_marked(Sink& output, const TraceMerger::Batch& batch);
  void write_stacks();
  void guarded(const std::function<void()>& step);
  void skip_gap();

  TraceMerger merger_;
  bool is_bulk_;
  bool carries_records_;
  bool owes_announcement_;
  Reporter& reporter_;
  std::function<void()> on_failure_;
  std::vector<std::unique_ptr<Sink>> outputs_;  ///< In bulk mode, one for each trace file.
  std::optional<Clock::time_point> gap_deadline_;
  std::optional<StackReader> stacks_;
  std::optional<Clock::time_point> stacks_deadline_;  ///< While some are held back, to be added up.
  bool has_failed_ = false;
};

}  // namespace spile::staprun
