#include "staprun/output/trace_output.hpp"

#include <fmt/core.h>

#include "abi/stack_records.h"
#include "base/message_record.hpp"
#include "base/text.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {
namespace {

/// A CPU may be paused between numbering a record and finishing it, but not for this long.
constexpr std::chrono::seconds patience_with_gap{5};
constexpr std::chrono::seconds patience_with_stacks{1};
/// A busy script never runs dry, and must not hold its own messages back for ever.
constexpr int max_batches_to_catch_up = 64;

std::vector<int> descriptors_of(const std::vector<FileDescriptor>& files) {
  std::vector<int> numbers;
  numbers.reserve(files.size());
  for (const FileDescriptor& file : files) numbers.push_back(file.get());
  return numbers;
}

RotatingOutput open_for_cpu(const OutputPlan& plan, size_t cpu) {
  if (plan.takes_bulk) return plan.open();
  const bool says_cpu = !plan.file || plan.is_daemon || plan.rotation.file_bytes != 0;
  return {fmt::format("{}_{}{}", plan.file.value_or("stpd"), says_cpu ? "cpu" : "", cpu), plan.rotation, plan.earlier};
}

}  // namespace

TraceOutput::TraceOutput(const std::vector<FileDescriptor>& traces, const OutputPlan& plan, bool is_bulk,
                         Reporter& reporter, std::function<void()> on_failure)
    : merger_(descriptors_of(traces)),
      is_bulk_(is_bulk),
      carries_records_(plan.relays_records || plan.format != Format::text),
      owes_announcement_(plan.announces_start),
      reporter_(reporter),
      on_failure_(std::move(on_failure)) {
  if (is_bulk && (plan.format != Format::text || plan.profiles.any())) {
    throw Error("usage", "a script that was built with -b writes only bulk files",
                "leave out --format, --flamegraph and --pprof, or build it without -b");
  }
  if (!is_bulk) outputs_.push_back(open_sink(plan));
  for (size_t cpu = 0; is_bulk && cpu < traces.size(); cpu++)
    outputs_.push_back(std::make_unique<TextSink>(open_for_cpu(plan, cpu)));
}

void TraceOutput::read_stacks_with(StackReader reader) {
  stacks_ = std::move(reader);
  merger_.expect_marks();
}

std::optional<TraceOutput::Clock::time_point> TraceOutput::deadline() const {
  if (gap_deadline_ && stacks_deadline_) return std::min(gap_deadline_, stacks_deadline_);
  return gap_deadline_ ? gap_deadline_ : stacks_deadline_;
}

void TraceOutput::start() {
  for (const std::unique_ptr<Sink>& output : outputs_) guarded([&] { output->start(); });
  if (std::exchange(owes_announcement_, false)) guarded([&] { outputs_[0]->write(start_announcement); });
}

void TraceOutput::watch(int descriptor, const std::function<bool()>& on_ready) {
  for (const std::unique_ptr<Sink>& output : outputs_) output->watch(descriptor, on_ready);
}

void TraceOutput::add_waits(std::vector<pollfd>& waits) const {
  for (size_t file = 0; file < merger_.file_count(); file++) waits.push_back(merger_.wait_for(file));
  waits.push_back({has_failed_ ? -1 : outputs_[0]->lifeline(), 0, 0});
}

void TraceOutput::transfer(const std::vector<pollfd>& waits) {
  for (size_t file = 0; file < merger_.file_count(); file++) {
    if (waits[file].revents != 0) merger_.read(file);
  }
  write_what_was_read();
  if (waits[merger_.file_count()].revents != 0) {
    guarded([] {
      errno = EPIPE;
      throw system_error("cannot write to standard output");
    });
  }
  const auto is_overdue = [this] { return gap_deadline_ && Clock::now() >= *gap_deadline_; };
  if (is_overdue()) catch_up();
  if (is_overdue()) skip_gap();
  if (stacks_deadline_ && Clock::now() >= *stacks_deadline_) catch_up();
}

void TraceOutput::catch_up() {
  for (int batch = 0; batch < max_batches_to_catch_up && read_all(); batch++) write_what_was_read();
  write_stacks();
}

void TraceOutput::finish() {
  while (true) {
    while (read_all()) write_what_was_read();
    if (!merger_.is_waiting()) break;
    skip_gap();
  }
  write_stacks();
}

void TraceOutput::leave() {
  catch_up();
  // The missing records are still in the module, for whoever attaches next.
  while (merger_.is_waiting()) {
    merger_.skip_gap();
    write_what_was_read();
  }
  write_stacks();
}

void TraceOutput::switch_files() {
  for (const std::unique_ptr<Sink>& output : outputs_) guarded([&] { output->switch_file(); });
}

void TraceOutput::close() {
  write_messages();
  for (const std::unique_ptr<Sink>& output : outputs_) guarded([&] { output->finish(); });
}

void TraceOutput::write(std::string_view records) {
  if (records.empty()) return;
  start();
  guarded([&] { outputs_[0]->write(records); });
}

void TraceOutput::write_messages() {
  write(reporter_.take_records());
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
    batch = merger_.merge(outputs_[0]->room());
    deliver(*outputs_[0], batch);
    has_advanced = has_advanced || !batch.bytes.empty() || !batch.marked.empty();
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
    batch = merger_.take_unmerged(file, outputs_[file]->room());
    deliver(*outputs_[file], batch);
  } while (batch.end != TraceMerger::End::no_more);
}

void TraceOutput::deliver(Sink& output, const TraceMerger::Batch& batch) {
  if (!batch.bytes.empty() || batch.end == TraceMerger::End::switch_file) write_stacks();
  if (!batch.bytes.empty() || !batch.marked.empty()) start();
  guarded([&] { output.write(batch.bytes); });
  if (batch.end == TraceMerger::End::no_room) guarded([&] { output.switch_file(); });
  if (batch.end == TraceMerger::End::switch_file) switch_files();
  if (!batch.marked.empty()) guarded([&] { take_marked(output, batch); });
}

void TraceOutput::take_marked(Sink& output, const TraceMerger::Batch& batch) {
  const auto write_text = [&](std::string_view text) {
    if (is_bulk_) output.write(bytes_of(stp_record_header{batch.sequence, static_cast<stp_u32>(text.size())}));
    output.write(text);
  };
  if (batch.marked.front() == STP_MARKED_TEXT) {
    write_stacks();
    write_text(batch.marked.substr(1));
    return;
  }
  stacks_->add(batch.marked.substr(1));
  // A bulk file needs a record for each number.
  if (is_bulk_) stacks_->flush([&](const CountedStack& stack) { write_text(stack.folded()); });
  if (!is_bulk_ && !stacks_deadline_) stacks_deadline_ = Clock::now() + patience_with_stacks;
}

void TraceOutput::write_stacks() {
  if (!std::exchange(stacks_deadline_, std::nullopt)) return;
  stacks_->flush([this](const CountedStack& stack) {
    guarded([&] { carries_records_ ? outputs_[0]->write(stack.record()) : outputs_[0]->write_stack(stack); });
  });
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
