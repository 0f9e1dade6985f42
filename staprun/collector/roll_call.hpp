// Names each program that the in-place sampler leaves out, though the program itself may be unable to say so.
#pragma once

#include <set>

#include "staprun/collector/process_tree.hpp"
#include "staprun/collector/sample_stream.hpp"

namespace spile::staprun {

class RollCall {
 public:
  using Duration = std::chrono::nanoseconds;

  RollCall(pid_t command, Duration period) : tree_(command), period_(period) {}

  /// `obstacle` is empty if the program should load the sampler.
  void expect(pid_t process, const std::string& name, const std::string& obstacle);
  /// The same, for a program that may have arrived already.
  void expect_unless_here(pid_t process, const std::string& name, const std::string& obstacle);
  void cancel(pid_t process) { expected_.erase(process); }
  void note_arrival(pid_t process);
  void note_left_out(pid_t process, const std::string& name, const std::string& reason);
  void note_sample(pid_t process, Duration time) { sampled_time_[process] += std::max(time, period_); }

  void report(SampleStream& stream);
  void finish(SampleStream& stream);

 private:
  using Clock = std::chrono::steady_clock;

  struct Program {
    pid_t process;
    std::string name;
    std::string reason;
    Clock::time_point expected_at;
  };

  void give_up_on(pid_t process);
  void compare_cpu_times();

  ProcessTree tree_;
  Duration period_;
  std::map<pid_t, Program> expected_;
  std::set<pid_t> arrived_;
  std::set<pid_t> named_;
  std::map<pid_t, Duration> sampled_time_;
  std::vector<Program> unreported_;
  Clock::time_point next_check_;
};

}  // namespace spile::staprun
