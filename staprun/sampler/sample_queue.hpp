// Carries samples from signal handlers, on any number of threads, to the server. Nobody waits.
#pragma once

#include "abi/sampler.h"
#include "staprun/sampler/system.hpp"

namespace spile::sampler {

struct Sample {
  stp_sample_info info;
  ThreadName thread_name;
  std::array<uint64_t, STP_DEEPEST_SAMPLE> addresses;
};

class SampleQueue {
 public:
  static constexpr size_t capacity = 1024;

  /// Has `fill` write a sample in place. False if the queue is full.
  template <typename Fill>
  bool push(const Fill& fill) {
    uint64_t position = head_;
    do {
      if (position >= tail_ + slots_.size()) return false;
    } while (!head_.compare_exchange_weak(position, position + 1));
    Slot& slot = slots_[position % slots_.size()];
    fill(slot.sample);
    slot.ready_until = position + 1;
    return true;
  }

  /// Counts every sample that has been started.
  uint64_t head() const { return head_; }

  /// The oldest sample, if it is finished and came before `limit`.
  const Sample* front(uint64_t limit) const {
    const Slot& slot = slots_[tail_ % slots_.size()];
    return tail_ < limit && slot.ready_until == tail_ + 1 ? &slot.sample : nullptr;
  }

  void pop() { tail_++; }

  /// Returns how many samples it dropped.
  uint64_t clear() {
    const uint64_t head = head_;
    return head - tail_.exchange(head);
  }

 private:
  struct Slot {
    std::atomic<uint64_t> ready_until;
    Sample sample{};
  };

  std::atomic<uint64_t> head_{};
  std::atomic<uint64_t> tail_{};
  std::array<Slot, capacity> slots_{};
};

}  // namespace spile::sampler
