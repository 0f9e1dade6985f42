#include "staprun/collector/outside_source.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <future>

#include "staprun/sampler/system.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

/// The kernel takes a thread's first sample only after a whole slice, so a period is cut up for brief threads' sake.
constexpr uint64_t shortest_slice = sampler::millisecond;
constexpr uint64_t most_slices_per_period = 16;
/// A ring must last for this long while the collector is not running.
constexpr uint64_t shortest_ring_time = 200 * sampler::millisecond;

// The kernel's records. Each of the first two is followed by a name.
struct NameRecord {
  perf_event_header header;
  uint32_t process, thread;
};

struct MappingRecord {
  perf_event_header header;
  uint32_t process, thread;
  uint64_t start, length, file_offset;
  uint32_t major, minor;
  uint64_t inode, generation;
  uint32_t protection, flags;
};

struct TaskRecord {
  perf_event_header header;
  uint32_t process, parent_process, thread, parent_thread;
};

struct LossRecord {
  perf_event_header header;
  uint64_t event, count;
};

}  // namespace

OutsideSource::OutsideSource(bool sees_kernel_time) : sees_kernel_time_(sees_kernel_time) {
  const PerfRings trial(getpid(), sees_kernel_time);
}

void OutsideSource::start(pid_t command, uint64_t frequency) {
  rings_ = std::make_unique<PerfRings>(command, sees_kernel_time_);
  period_ = sampler::second / frequency;
  const uint64_t slice = std::max(shortest_slice, shortest_ring_time / rings_->capacity());
  slices_per_period_ = std::clamp<uint64_t>(period_ / slice, 1, most_slices_per_period);
  rings_->set_period(period_ / slices_per_period_);
}

void OutsideSource::collect(SampleStream& stream) {
  // Once the rings have been read again, whatever led to the records that we have is here too.
  const uint64_t settled = records_.empty() ? 0 : records_.rbegin()->first;
  read_rings();
  handle_until(settled, stream);
}

void OutsideSource::read_rings() {
  rings_->read(records_);
  may_have_lost_more_ |= rings_->was_full();
}

void OutsideSource::handle_until(uint64_t time, SampleStream& stream) {
  while (!records_.empty() && records_.begin()->first <= time) {
    handle(records_.extract(records_.begin()).mapped(), stream);
  }
}

void OutsideSource::finish(SampleStream& stream) {
  rings_.reset();
  handle_until(UINT64_MAX, stream);
  stream.count_lost((lost_slices_ + slices_per_period_ - 1) / slices_per_period_);
  if (may_have_lost_more_ && lost_slices_ == 0) stream.warn("samples were lost, because staprun fell behind");
  if (!sees_kernel_time_) stream.warn("time in system calls was not sampled, because kernel.perf_event_paranoid is 2");
}

void OutsideSource::handle(const std::string& record, SampleStream& stream) {
  const auto header = fields_at<perf_event_header>(record, 0);
  switch (header.type) {
    case PERF_RECORD_COMM: return handle_name(record, (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
    case PERF_RECORD_MMAP2: return handle_mapping(record);
    case PERF_RECORD_FORK: return handle_fork(record);
    case PERF_RECORD_EXIT: return handle_exit(record, stream);
    case PERF_RECORD_SAMPLE: return handle_sample(record, stream);
    case PERF_RECORD_LOST: lost_slices_ += fields_at<LossRecord>(record, 0).count; break;
    case PERF_RECORD_THROTTLE: may_have_lost_more_ = true; break;
    default: break;
  }
}

void OutsideSource::handle_name(const std::string& record, bool is_exec) {
  const auto fields = fields_at<NameRecord>(record, 0);
  if (is_exec) processes_.erase(fields.process);
  Thread& thread = process_of(fields.process).threads[fields.thread];
  thread.name = record.c_str() + sizeof fields;
  if (is_exec) thread.slices = threads_seen_++;
}

void OutsideSource::handle_mapping(const std::string& record) {
  const auto fields = fields_at<MappingRecord>(record, 0);
  process_of(fields.process)
      .space.add({fields.start, fields.start + fields.length, fields.file_offset, record.c_str() + sizeof fields,
                  fields.inode});
}

void OutsideSource::handle_fork(const std::string& record) {
  const auto fields = fields_at<TaskRecord>(record, 0);
  Process& parent = process_of(fields.parent_process);
  // Each starts at another point of the period, so that brief threads get their share.
  const Thread thread{parent.threads[fields.parent_thread].name, threads_seen_++};
  if (fields.process != fields.parent_process) {
    processes_.insert_or_assign(fields.process, Process{parent.space.forked(static_cast<pid_t>(fields.process))});
  }
  process_of(fields.process).threads[fields.thread] = thread;
}

void OutsideSource::handle_exit(const std::string& record, SampleStream& stream) {
  const auto fields = fields_at<TaskRecord>(record, 0);
  Process& process = process_of(fields.process);
  const auto thread = process.threads.extract(fields.thread);
  // The kernel takes the events from such a program as if it had ended, before it maps any of it.
  if (thread && process.space.is_empty() && !may_have_lost_more_) {
    stream.leave_out(process.space.process(), thread.mapped().name, "it gains privileges, or cannot be read");
  }
  if (process.threads.empty()) processes_.erase(fields.process);
}

void OutsideSource::handle_sample(const std::string& record, SampleStream& stream) {
  const auto sample = fields_at<PerfSample>(record, sizeof(perf_event_header));
  if (sample.register_abi == PERF_SAMPLE_REGS_ABI_NONE) return;
  Process& process = process_of(sample.identity.process);
  Thread& thread = process.threads[sample.identity.thread];
  if (++thread.slices % slices_per_period_ != 0) return;

  const std::string_view stack = std::string_view(record).substr(sizeof(perf_event_header) + sizeof sample);
  const std::vector<uint64_t> addresses = unwind_stack_copy(
      sample, stack, process.space,
      [&](const CodeMapping& mapping) -> const UnwindRows& { return rows_of(process.space.process(), mapping); });
  process.has_left_exec |= process.space.find(addresses.front()) != nullptr;
  if (!process.has_left_exec && !may_have_lost_more_) return;
  stream.add_sample(process.space, {sample.identity.time, sample.identity.thread, static_cast<stp_u32>(period_)},
                    thread.name, addresses);
}

OutsideSource::Process& OutsideSource::process_of(uint32_t id) {
  return processes_.try_emplace(id, Process{AddressSpace(static_cast<pid_t>(id))}).first->second;
}

const UnwindRows& OutsideSource::rows_of(pid_t process, const CodeMapping& mapping) {
  const auto [known, is_new] = unwind_rows_.try_emplace({mapping.path, mapping.inode});
  if (!is_new) return known->second;
  std::future<UnwindRows> rows = std::async(std::launch::async, read_unwind_rows, process, mapping);
  while (rings_ && rows.wait_for(10ms) != std::future_status::ready) read_rings();
  return known->second = rows.get();
}

}  // namespace spile::staprun
