// The code that JITs have generated in the processes that a script has met. Any thread may call it.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "staprun/images/image_tables.hpp"
#include "staprun/images/perf_map.hpp"

namespace spile::staprun {

class GeneratedCode {
 public:
  void add(const stp_generated_code& code);
  /// Nothing unless the key is of such code. Empty if that has no name.
  std::optional<std::string> name_at(uint64_t key, uint64_t offset);

  /// The keys whose tables may yet change.
  std::vector<uint64_t> unsettled_keys() const;
  /// Nothing if the script has the latest. Unless `is_final`, large tables are made only now and then.
  std::optional<ImageTables> fresh_tables(uint64_t key, bool is_final);
  /// The script has forgotten its tables.
  void forget_sending(uint64_t key);
  /// For a script that names nothing itself: only reads the map, so as to let go of it once its process has ended.
  void settle(uint64_t key);

  /// For each kind of runtime whose code went without names, how to get them.
  std::vector<std::string> warnings();

 private:
  using Clock = std::chrono::steady_clock;

  struct Process {
    PerfMap map;
    uint64_t version = 0;
    Clock::time_point next_look;
  };
  struct Window {
    std::shared_ptr<Process> process;
    uint64_t start;
    uint64_t version_sent = 0;
    Clock::time_point next_tables;
  };

  void refresh(Process& process);

  mutable std::mutex mutex_;
  time_t started_at_ = time(nullptr);
  size_t bytes_ = 0;
  std::map<pid_t, std::shared_ptr<Process>> processes_;
  std::map<uint64_t, Window> windows_;
};

}  // namespace spile::staprun
