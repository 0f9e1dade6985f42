// Samples from the in-place sampler, which each program preloads, through one queue in shared memory.
#pragma once

#include "staprun/collector/roll_call.hpp"
#include "staprun/collector/sample_source.hpp"
#include "staprun/sampler/loadable.hpp"
#include "staprun/sampler/report_queue.hpp"

namespace spile::staprun {

class InsideSource : public SampleSource {
 public:
  /// `program` is the file that the command will execute.
  InsideSource(std::string library, std::string program, bool wants_python);
  ~InsideSource() override;

  void prepare_command() const override;
  void start(pid_t command, uint64_t frequency) override;
  void collect(SampleStream& stream) override;
  void finish(SampleStream& stream) override;

 private:
  void handle(const sampler::Report& report, RollCall& roll_call, SampleStream& stream);
  AddressSpace& space_of(const sampler::Report& report);

  std::string library_;
  std::string program_;
  sampler::Obstacle obstacle_;
  int segment_ = -1;
  sampler::ReportQueue queue_;
  std::optional<RollCall> roll_call_;
  std::map<uint64_t, AddressSpace> spaces_;
};

/// Adds to a list with colons between, such as LD_PRELOAD.
void append_to_variable(const char* name, const std::string& value);

}  // namespace spile::staprun
