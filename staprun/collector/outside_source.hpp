// Samples from perf events. Nothing is loaded into the programs, and no signal is sent to them.
#pragma once

#include "staprun/collector/sample_source.hpp"
#include "staprun/collector/stack_copy.hpp"

namespace spile::staprun {

class OutsideSource : public SampleSource {
 public:
  /// Throws if the kernel does not let this user sample so.
  explicit OutsideSource(bool sees_kernel_time);

  void start(pid_t command, uint64_t frequency) override;
  void collect(SampleStream& stream) override;
  void finish(SampleStream& stream) override;

 private:
  struct Thread {
    std::string name;
    uint64_t slices = 0;  ///< Samples from the kernel, of which one in `slices_per_period_` is kept.
  };

  struct Process {
    AddressSpace space;
    std::map<uint32_t, Thread> threads;
    /// Until then a thread has the registers of the program that it ran before.
    bool has_left_exec = false;
  };

  void read_rings();
  void handle_until(uint64_t time, SampleStream& stream);
  void handle(const std::string& record, SampleStream& stream);
  void handle_name(const std::string& record, bool is_exec);
  void handle_mapping(const std::string& record);
  void handle_fork(const std::string& record);
  void handle_exit(const std::string& record, SampleStream& stream);
  void handle_sample(const std::string& record, SampleStream& stream);
  Process& process_of(uint32_t id);
  const UnwindRows& rows_of(pid_t process, const CodeMapping& mapping);

  bool sees_kernel_time_;
  std::unique_ptr<PerfRings> rings_;
  uint64_t period_ = 0;
  uint64_t slices_per_period_ = 1;
  uint64_t threads_seen_ = 0;
  uint64_t lost_slices_ = 0;
  bool may_have_lost_more_ = false;
  std::multimap<uint64_t, std::string> records_;
  std::map<uint32_t, Process> processes_;
  std::map<std::pair<std::string, uint64_t>, UnwindRows> unwind_rows_;  ///< By path and inode.
};

}  // namespace spile::staprun
