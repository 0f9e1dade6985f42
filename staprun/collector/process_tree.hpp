// What /proc says of a command and its descendants.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace spile::staprun {

struct ProcessFacts {
  pid_t id;
  std::string name;
  std::chrono::nanoseconds user_time;
  uint64_t started_at;
};

/// Null if it has ended.
std::optional<ProcessFacts> read_process(pid_t id);
/// What getpid() gives the process, which differs in another PID namespace.
pid_t own_id_of(pid_t id);

class ProcessTree {
 public:
  explicit ProcessTree(pid_t root);
  /// One that has been seen stays a member when its parent ends.
  std::vector<ProcessFacts> living_members();

 private:
  std::map<pid_t, uint64_t> start_times_;
};

}  // namespace spile::staprun
