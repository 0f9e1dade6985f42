#include "staprun/bpf/probes/throttles.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "base/diagnostics.hpp"

namespace spile::staprun::bpf {

Throttles::Throttles(const FileDescriptor& event) {
  // A page of control and one of records, which lasts for over 60 ticks.
  const size_t bytes = 2 * static_cast<size_t>(getpagesize());
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (memory == MAP_FAILED) throw system_error("cannot map a perf event's ring", "raise kernel.perf_event_mlock_kb");
  ring_.reset(static_cast<perf_event_mmap_page*>(memory), [bytes](void* ring) { munmap(ring, bytes); });
}

uint64_t Throttles::take() {
  const char* records = reinterpret_cast<const char*>(ring_.get()) + ring_->data_offset;
  const uint64_t head = std::atomic_ref(ring_->data_head).load();
  uint64_t count = 0;
  perf_event_header header{};
  for (uint64_t at = ring_->data_tail; at < head; at += header.size) {
    std::memcpy(&header, records + at % ring_->data_size, sizeof header);
    if (header.type == PERF_RECORD_THROTTLE) count++;
  }
  std::atomic_ref(ring_->data_tail).store(head);
  return count;
}

}  // namespace spile::staprun::bpf
