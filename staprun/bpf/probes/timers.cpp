// Timers. A thread keeps the time, and has the kernel run each tick.
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <random>
#include <thread>

#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {
namespace {

using Clock = std::chrono::steady_clock;

/// The coarse clocks advance once a jiffy.
std::chrono::nanoseconds jiffy() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return std::chrono::nanoseconds(resolution.tv_nsec);
}

class Timers : public Family {
 public:
  Timers(const Services& services, const Sites& sites)
      : cpu_count_(static_cast<int>(services.heap.shared().cpu_count)) {
    ProgramPlan plan = services.plan("stp_bpf_on_timer", sites);
    plan.words = {{0, 0}};
    plan.has_result = true;
    program_ = services.kernel.load(plan);
    for (const portable::Record* site : sites) timers_.push_back({site});
  }

  void begun() override {
    for (Timer& timer : timers_) timer.due = Clock::now() + next_period(timer);
    thread_ = std::jthread([this](const std::stop_token& stop) { keep_time(stop); });
  }

  void stop() override { thread_ = {}; }

 private:
  struct Timer {
    const portable::Record* site;
    Clock::time_point due;
  };

  std::chrono::nanoseconds next_period(const Timer& timer) {
    const int64_t spread = timer.site->number("spread");
    const int64_t period =
        std::max<int64_t>(timer.site->number("period") + std::uniform_int_distribution(-spread, spread)(random_), 1);
    return period * (timer.site->number("in_jiffies") != 0 ? jiffy() : std::chrono::nanoseconds(1));
  }

  void keep_time(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any only_stop;
    while (true) {
      Timer& timer = *std::ranges::min_element(timers_, {}, &Timer::due);
      only_stop.wait_until(lock, stop, timer.due, [] { return false; });
      if (stop.stop_requested()) return;
      // As in a module, periods that went by unserved are not made up for.
      const std::chrono::nanoseconds period = next_period(timer);
      timer.due += ((Clock::now() - timer.due) / period + 1) * period;
      while (!fire(timer) && !stop.stop_requested()) std::this_thread::yield();
    }
  }

  /// On another CPU it runs with interrupts off, so no hit finds it holding a lock. Here it cannot find one that does.
  bool fire(const Timer& timer) {
    constexpr int tries_elsewhere = 16;
    const std::array words{static_cast<uint64_t>(timer.site->number("self"))};
    for (int tries = 0; tries < tries_elsewhere && cpu_count_ > 1; tries++) {
      const int other = (sched_getcpu() + 1 + tries % (cpu_count_ - 1)) % cpu_count_;
      if (Kernel::run(program_.get(), words, other) == 0) return true;
    }
    return Kernel::run(program_.get(), words) != STP_BPF_TRY_AGAIN;
  }

  int cpu_count_;
  FileDescriptor program_;
  std::vector<Timer> timers_;
  std::mt19937_64 random_{std::random_device()()};
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Family> attach_timers(const Services& services, const Sites& sites) {
  return std::make_unique<Timers>(services, sites);
}

}  // namespace spile::staprun::bpf
