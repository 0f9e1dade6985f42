// Moves samples from their source to the script, in a thread that neither the script nor the output can hold up.
#pragma once

#include <memory>
#include <thread>

#include "base/files.hpp"
#include "staprun/collector/sample_source.hpp"

namespace spile::staprun {

class Collector {
 public:
  Collector(std::unique_ptr<SampleSource> source, FileDescriptor script)
      : source_(std::move(source)), script_(std::move(script)) {}

  const SampleSource& source() const { return *source_; }
  /// Once the script has started, and so has asked for a rate.
  void start(pid_t command);

 private:
  /// Null if no whole one has come.
  std::optional<stp_sampler_message> next_request();
  void run(const std::stop_token& stop);
  /// Returns whether the script wants more.
  bool collect();

  std::unique_ptr<SampleSource> source_;
  FileDescriptor script_;
  stp_frame_reader requests_{};
  SampleStream stream_;
  std::jthread thread_;
};

}  // namespace spile::staprun
