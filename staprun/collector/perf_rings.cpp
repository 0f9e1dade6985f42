#include "staprun/collector/perf_rings.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "base/diagnostics.hpp"

namespace spile::staprun {
namespace {

/// No record can be longer, and a sample takes all of it however little stack there is.
constexpr size_t record_bytes = 65536;
constexpr size_t smallest_ring = size_t{512} << 10;
constexpr size_t largest_ring = size_t{16} << 20;
constexpr size_t bytes_for_all_rings = size_t{128} << 20;

perf_event_attr attributes(bool sees_kernel_time) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = 1'000'000'000;
  event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = STP_PERF_REGISTER_MASK;
  event.sample_stack_user = record_bytes - sizeof(uint64_t);
  event.disabled = event.enable_on_exec = event.inherit = 1;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = event.sample_id_all = 1;
  event.exclude_kernel = event.exclude_hv = sees_kernel_time ? 0 : 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

std::string copy_from(std::string_view ring, uint64_t position, size_t length) {
  std::string bytes(ring.substr(position % ring.size(), length));
  return bytes.append(ring.substr(0, length - bytes.size()));
}

template <typename Fields>
Fields fields_in(std::string_view ring, uint64_t position) {
  return fields_at<Fields>(copy_from(ring, position, sizeof(Fields)), 0);
}

/// A sample's last word says how much of its stack could be copied.
size_t used_length(std::string_view ring, uint64_t position, const perf_event_header& header) {
  constexpr size_t before_stack = sizeof header + sizeof(PerfSample);
  if (header.type != PERF_RECORD_SAMPLE || header.size <= before_stack) return header.size;
  return std::min<size_t>(header.size, before_stack + fields_in<uint64_t>(ring, position + header.size - 8));
}

}  // namespace

PerfRings::PerfRings(pid_t process, bool sees_kernel_time) {
  perf_event_attr event = attributes(sees_kernel_time);
  for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
    FileDescriptor opened(
        static_cast<int>(syscall(SYS_perf_event_open, &event, process, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (opened) {
      events_.push_back(std::move(opened));
    } else if (errno != ENODEV || cpu == 0) {
      throw system_error("cannot open a perf event", "lower the sysctl kernel.perf_event_paranoid to 2 or less");
    }
  }
  ring_bytes_ = std::clamp(std::bit_floor(bytes_for_all_rings / events_.size()), smallest_ring, largest_ring);
  while (!map_rings()) {
    ring_bytes_ /= 2;
    if (ring_bytes_ < smallest_ring) throw system_error("cannot map a perf event's buffer", "raise 'ulimit -l'");
  }
}

void PerfRings::Unmapper::operator()(void* memory) const {
  munmap(memory, bytes);
}

bool PerfRings::map_rings() {
  rings_.clear();
  const size_t bytes = getpagesize() + ring_bytes_;
  for (const FileDescriptor& event : events_) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (memory == MAP_FAILED) return false;
    rings_.emplace_back(memory, Unmapper{bytes});
  }
  return true;
}

size_t PerfRings::capacity() const {
  return ring_bytes_ / record_bytes;
}

void PerfRings::set_period(uint64_t nanoseconds) {
  for (const FileDescriptor& event : events_) {
    if (ioctl(event.get(), PERF_EVENT_IOC_PERIOD, &nanoseconds) != 0)
      throw system_error("cannot set the sampling rate");
  }
}

void PerfRings::read(std::multimap<uint64_t, std::string>& records) {
  was_full_ = false;
  for (const auto& memory : rings_) {
    auto& page = *static_cast<perf_event_mmap_page*>(memory.get());
    const std::string_view ring(static_cast<const char*>(memory.get()) + getpagesize(), ring_bytes_);
    const uint64_t head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
    was_full_ |= head - page.data_tail + record_bytes > ring_bytes_;
    for (uint64_t position = page.data_tail; position < head;) {
      const auto header = fields_in<perf_event_header>(ring, position);
      std::string record = copy_from(ring, position, used_length(ring, position, header));
      const size_t identity = header.type == PERF_RECORD_SAMPLE ? sizeof header : header.size - sizeof(PerfIdentity);
      const uint64_t time = fields_at<PerfIdentity>(record, identity).time;
      records.emplace(time, std::move(record));
      position += header.size;
    }
    std::atomic_ref(page.data_tail).store(head, std::memory_order_release);
  }
}

}  // namespace spile::staprun
