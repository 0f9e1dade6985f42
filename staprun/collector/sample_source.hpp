// A way of sampling a command and its descendants.
#pragma once

#include "staprun/collector/sample_stream.hpp"

namespace spile::staprun {

class SampleSource {
 public:
  SampleSource() = default;
  SampleSource(const SampleSource&) = delete;
  SampleSource& operator=(const SampleSource&) = delete;
  virtual ~SampleSource() = default;

  /// Runs in the command's process, before its exec.
  virtual void prepare_command() const {}
  /// While the command is still held. `frequency` is for each second of a thread's CPU time.
  virtual void start(pid_t command, uint64_t frequency) = 0;
  /// Passes on what has come since the last call.
  virtual void collect(SampleStream& stream) = 0;
  /// Stops, and says what was missed.
  virtual void finish(SampleStream& stream) = 0;
};

}  // namespace spile::staprun
