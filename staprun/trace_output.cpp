#include "staprun/trace_output.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace spile::staprun {
namespace {

/// A CPU may be paused between numbering a record and finishing it, but not for this long.
constexpr std::chrono::seconds patience_with_gap{5};
/// A busy script never runs dry, and must not hold its own messages back for ever.
constexpr int max_batches_to_catch_up = 64;

std::vector<int> descriptors_of(const std::vector<FileDescriptor>& files) {
  std::vector<int> numbers;
  numbers.reserve(files.size());
  for (const FileDescriptor& file : files) numbers.push_back(file.get());
  return numbers;
}

RotatingOutput open_merged(const OutputPlan& plan) {
  return plan.file ? RotatingOutput(*plan.file, plan.rotation)
                   : RotatingOutput(OutputStream(plan.descriptor, plan.name));
}

RotatingOutput open_for_cpu(const OutputPlan& plan, size_t cpu) {
  if (plan.takes_bulk) return open_merged(plan);
  const bool says_cpu = !plan.file || plan.is_daemon || plan.rotation.file_bytes != 0;
  return {fmt::format("{}_{}{}", plan.file.value_or("stpd"), says_cpu ? "cpu" : "", cpu), plan.rotation};
}

}  // namespace

TraceOutput::TraceOutput(const std::vector<FileDescriptor>& traces, const OutputPlan& plan, bool is_bulk,
                         Reporter& reporter, std::function<void()> on_failure)
    : merger_(descriptors_of(traces)), is_bulk_(is_bulk), reporter_(reporter), on_failure_(std::move(on_failure)) {
  if (!is_bulk) outputs_.push_back(open_merged(plan));
  for (size_t cpu = 0; is_bulk && cpu < traces.size(); cpu++) outputs_.push_back(open_for_cpu(plan, cpu));
}

void TraceOutput::watch(int descriptor, const std::function<bool()>& on_ready) {
  for (RotatingOutput& output : outputs_) output.watch(descriptor, on_ready);
}

void TraceOutput::add_waits(std::vector<pollfd>& waits) const {
  for (size_t file = 0; file < merger_.file_count(); file++) waits.push_back(merger_.wait_for(file));
}

void TraceOutput::transfer(const std::vector<pollfd>& waits) {
  for (size_t file = 0; file < merger_.file_count(); file++) {
    if (waits[file].revents != 0) merger_.read(file);
  }
  write_what_was_read();
  const auto is_overdue = [this] { return gap_deadline_ && Clock::now() >= *gap_deadline_; };
  if (is_overdue()) catch_up();
  if (is_overdue()) skip_gap();
}

void TraceOutput::catch_up() {
  for (int batch = 0; batch < max_batches_to_catch_up && read_all(); batch++) write_what_was_read();
}

void TraceOutput::finish() {
  while (true) {
    while (read_all()) write_what_was_read();
    if (!merger_.is_waiting()) return;
    skip_gap();
  }
}

void TraceOutput::leave() {
  catch_up();
  // The missing records are still in the module, for whoever attaches next.
  while (merger_.is_waiting()) {
    merger_.skip_gap();
    write_what_was_read();
  }
}

void TraceOutput::switch_files() {
  for (RotatingOutput& output : outputs_) guarded([&] { output.switch_file(); });
}

void TraceOutput::write_messages() {
  const std::string records = reporter_.take_records();
  if (!records.empty()) guarded([&] { outputs_[0].write(records); });
}

bool TraceOutput::read_all() {
  bool got_any = false;
  for (size_t file = 0; file < merger_.file_count(); file++) {
    if (merger_.read(file)) got_any = true;
  }
  return got_any;
}

void TraceOutput::write_what_was_read() {
  write_messages();
  if (!is_bulk_) write_merged();
  for (size_t file = 0; is_bulk_ && file < merger_.file_count(); file++) write_unmerged(file);
}

void TraceOutput::write_merged() {
  bool has_advanced = false;
  TraceMerger::Batch batch;
  do {
    batch = merger_.merge(outputs_[0].room());
    deliver(outputs_[0], batch);
    has_advanced = has_advanced || !batch.bytes.empty();
  } while (batch.end != TraceMerger::End::no_more);

  if (!merger_.is_waiting()) {
    gap_deadline_.reset();
  } else if (!gap_deadline_ || has_advanced) {
    gap_deadline_ = Clock::now() + patience_with_gap;
  }
}

void TraceOutput::write_unmerged(size_t file) {
  TraceMerger::Batch batch;
  do {
    batch = merger_.take_unmerged(file, outputs_[file].room());
    deliver(outputs_[file], batch);
  } while (batch.end != TraceMerger::End::no_more);
}

void TraceOutput::deliver(RotatingOutput& output, const TraceMerger::Batch& batch) {
  guarded([&] { output.write(batch.bytes); });
  if (batch.end == TraceMerger::End::no_room) guarded([&] { output.switch_file(); });
  if (batch.end == TraceMerger::End::switch_file) switch_files();
}

void TraceOutput::guarded(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    // On a full disk, every CPU's file fails in turn.
    if (std::exchange(has_failed_, true)) return;
    reporter_.error(error);
    on_failure_();
  }
}

void TraceOutput::skip_gap() {
  reporter_.warning(fmt::format("{} of output never arrived", count_of(merger_.skip_gap(), "record")));
  gap_deadline_.reset();
  write_what_was_read();
}

}  // namespace spile::staprun
