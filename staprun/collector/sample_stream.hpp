// What the collector sends to the script. It is held here while the script is busy, so that nothing waits for it.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "abi/sampler.h"
#include "staprun/collector/address_space.hpp"

namespace spile::staprun {

class SampleStream {
 public:
  /// Sends the mappings and the name first, if the script does not have them.
  void add_sample(AddressSpace& space, stp_sample_info sample, const std::string& thread_name,
                  std::span<const uint64_t> addresses);
  /// See abi/source_frames.h.
  void add_source(uint64_t number, std::string_view texts);
  void count_lost(uint64_t samples) { lost_samples_ += samples; }
  bool has_lost_samples() const { return lost_samples_ != 0; }

  void warn(const std::string& text);
  /// Warns once for each name and reason.
  void leave_out(pid_t process, const std::string& name, const std::string& reason);

  void begin();
  void end();

  bool is_empty() const { return bytes_.empty(); }
  /// Sends what the socket will take. False if the script has gone.
  bool send_to(int socket);

 private:
  void add_frame(stp_sampler_message_type type, std::string_view fixed, std::string_view rest);
  void select(AddressSpace& space);

  std::string bytes_;
  uint32_t space_count_ = 0;
  std::optional<uint32_t> selected_;
  uint64_t lost_samples_ = 0;
  std::set<uint64_t> sources_;
  std::set<std::pair<std::string, std::string>> left_out_;
};

}  // namespace spile::staprun
