#include "staprun/collector/roll_call.hpp"

#include <utility>

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

constexpr auto shortest_check_interval = 200ms;
/// Checking takes no more than this part of the time.
constexpr int check_share_divisor = 100;
/// For a program that is still loading when the script ends.
constexpr auto patience_with_loading = 2s;
/// Less may be missing by chance.
constexpr auto least_missing_time = 200ms;
constexpr int least_missing_periods = 10;

constexpr const char* absent_reason =
    "the sampler never started in it, as happens with a new environment, user, IPC namespace or seccomp filter";
constexpr const char* unseen_reason =
    "most of its CPU time brings no samples, as when it blocks signals or starts threads without the C library";

}  // namespace

void RollCall::expect(pid_t process, const std::string& name, const std::string& obstacle) {
  give_up_on(process);
  expected_[process] = {process, name, obstacle, Clock::now()};
}

void RollCall::expect_unless_here(pid_t process, const std::string& name, const std::string& obstacle) {
  if (!obstacle.empty()) return note_left_out(process, name, obstacle);
  if (arrived_.erase(process) == 0) expect(process, name, "");
}

void RollCall::note_arrival(pid_t process) {
  const auto found = expected_.find(process);
  // A static program may go on to run one that can be sampled.
  if (found != expected_.end() && !found->second.reason.empty()) give_up_on(process);
  if (expected_.erase(process) == 0) arrived_.insert(process);
  named_.erase(process);
}

void RollCall::note_left_out(pid_t process, const std::string& name, const std::string& reason) {
  named_.insert(process);
  unreported_.push_back({process, name, reason});
}

void RollCall::give_up_on(pid_t process) {
  const auto node = expected_.extract(process);
  if (!node) return;
  const Program& program = node.mapped();
  note_left_out(process, program.name, program.reason.empty() ? absent_reason : program.reason);
}

/// Time in the kernel is left aside: a long system call is sampled only as it returns.
void RollCall::compare_cpu_times() {
  const Duration tolerance = std::max<Duration>(least_missing_time, period_ * least_missing_periods);
  for (const ProcessFacts& facts : tree_.living_members()) {
    const auto lacks_samples = [&](pid_t id) {
      return !named_.contains(id) && facts.user_time > sampled_time_[id] * 2 + tolerance;
    };
    if (!lacks_samples(facts.id)) continue;
    const pid_t own_id = own_id_of(facts.id);
    give_up_on(own_id);
    if (lacks_samples(own_id)) note_left_out(facts.id, facts.name, unseen_reason);
  }
}

void RollCall::report(SampleStream& stream) {
  const Clock::time_point now = Clock::now();
  if (now >= next_check_ && !stream.has_lost_samples()) {
    compare_cpu_times();
    next_check_ = now + std::max<Duration>(shortest_check_interval, (Clock::now() - now) * check_share_divisor);
  }
  for (const Program& program : std::exchange(unreported_, {})) {
    stream.leave_out(program.process, program.name, program.reason);
  }
}

void RollCall::finish(SampleStream& stream) {
  for (const auto& [process, program] : std::map(expected_)) {
    const bool is_late = Clock::now() - program.expected_at > patience_with_loading;
    if (!program.reason.empty() || is_late || !read_process(process)) give_up_on(process);
  }
  report(stream);
}

}  // namespace spile::staprun
