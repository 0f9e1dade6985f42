// Carries samples and news from any number of threads and processes to one reader. A writer makes no system call and
// never waits, and one that is killed half-way holds up nobody.
#pragma once

#include <sys/sysinfo.h>

#include <algorithm>
#include <span>

#include "abi/sampler.h"
#include "staprun/sampler/system.hpp"

namespace spile::sampler {

/// Its value is "SEGMENT KEY FILTERS": a queue in System V memory, and how many seccomp filters its reader is under.
constexpr const char* queue_variable = "SPILE_SAMPLES";

struct Report {
  enum class Kind : uint32_t {
    sample,
    code,         ///< The text is the path of a loaded file.
    source,       ///< The texts of a Python frame. The code's start is their number, and its end their length.
    start,        ///< A new program has loaded the sampler.
    exec,         ///< The process is about to run the named program. Any text says why that cannot be sampled.
    failed_exec,  ///< It is not, after all.
    spawn,        ///< As `exec`, but it may come after the `start`.
    left_out,     ///< The text says why.
  };

  struct Code {
    uint64_t start;
    uint64_t end;
    uint64_t bias;  ///< What the loader added to the file's addresses.
  };

  /// Of a `source`.
  std::string_view texts() const { return {text.data(), std::min<size_t>(code.end, text.size())}; }

  Kind kind;
  pid_t process;
  uint64_t address_space;  ///< A new number after each fork and exec.
  ThreadName name;
  stp_sample_info sample;
  Code code;
  union {
    std::array<uint64_t, STP_DEEPEST_SAMPLE> addresses;
    std::array<char, STP_DEEPEST_SAMPLE * sizeof(uint64_t)> text;
  };
};

/// A view of memory that starts as zeros. Whatever that memory holds, no access leaves it.
class ReportQueue {
 public:
  static constexpr size_t most_slots = 1024;

  struct Header {
    uint64_t key;
    std::atomic<uint64_t> frequency;  ///< 0 once the reader has finished.
    std::atomic<uint64_t> wants_python;
    std::atomic<uint64_t> tickets_given;
    std::atomic<uint64_t> tickets_served;
    std::atomic<uint64_t> lost_samples;
    std::atomic<uint64_t> lost_news;
  };

  /// Small, because it counts against a program that locks its memory.
  static size_t usual_bytes() {
    return sizeof(Header) + std::clamp<size_t>(size_t{64} * get_nprocs(), 256, most_slots) * sizeof(Slot);
  }

  constexpr ReportQueue() = default;
  ReportQueue(void* memory, size_t bytes)
      : header_(static_cast<Header*>(memory)),
        slots_(reinterpret_cast<Slot*>(header_ + 1), std::min((bytes - sizeof(Header)) / sizeof(Slot), most_slots)) {}

  explicit operator bool() const { return header_ != nullptr; }
  Header& header() const { return *header_; }
  std::span<std::byte> memory() const {
    return {reinterpret_cast<std::byte*>(header_), header_ ? sizeof(Header) + slots_.size_bytes() : 0};
  }
  uint64_t backlog() const {
    const uint64_t served = header_->tickets_served;
    return header_->tickets_given - served;
  }
  /// The rest of the room is kept for news.
  size_t sample_capacity() const { return slots_.size() * 3 / 4; }

  /// Has `fill` write a report in place. False if the queue is full.
  template <typename Fill>
  bool push(const Fill& fill) const {
    constexpr int most_attempts = 8;
    for (int attempt = 0; attempt < most_attempts && backlog() < slots_.size(); attempt++) {
      const uint64_t ticket = header_->tickets_given++;
      Slot& slot = slots_[ticket % slots_.size()];
      State expected = State::free;
      if (!slot.state.compare_exchange_strong(expected, State::being_written)) continue;
      slot.ticket = ticket;
      fill(slot.report);
      slot.state = State::ready;
      return true;
    }
    return false;
  }

  /// Shows `visit` a copy of each finished report. One that was finished before another was begun comes before it.
  template <typename Visit>
  void drain(const Visit& visit) const {
    const uint64_t limit = header_->tickets_given;
    std::array<std::pair<uint64_t, Slot*>, most_slots> ready;
    size_t count = 0;
    for (Slot& slot : slots_) {
      if (slot.state == State::ready && slot.ticket < limit) ready[count++] = {slot.ticket, &slot};
    }
    std::sort(ready.begin(), ready.begin() + count);
    for (const auto& [ticket, slot] : std::span(ready.data(), count)) {
      Report report = slot->report;
      slot->state = State::free;
      report.name.back() = '\0';
      if (report.kind != Report::Kind::sample) report.text.back() = '\0';
      if (report.sample.address_count > STP_DEEPEST_SAMPLE) report.sample.address_count = STP_DEEPEST_SAMPLE;
      visit(report);
    }
    header_->tickets_served = limit;
  }

 private:
  enum class State : uint32_t { free, being_written, ready };

  struct Slot {
    std::atomic<State> state;
    uint64_t ticket;
    Report report;
  };

  Header* header_ = nullptr;
  std::span<Slot> slots_;
};

}  // namespace spile::sampler
