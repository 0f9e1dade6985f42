#include "staprun/collector/sample_stream.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <utility>

#include "base/text.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {
namespace {

constexpr size_t most_held_bytes = size_t{8} << 20;

std::string_view with_nul(const std::string& text) {
  return {text.c_str(), text.size() + 1};
}

}  // namespace

void SampleStream::add_sample(AddressSpace& space, stp_sample_info sample, const std::string& thread_name,
                              std::span<const uint64_t> addresses) {
  if (bytes_.size() > most_held_bytes) return count_lost(1);
  select(space);
  for (const uint64_t address : addresses) {
    CodeMapping* mapping = space.find(address);
    if (!mapping || std::exchange(mapping->was_sent, true)) continue;
    const stp_map_info info{sample.time, mapping->start, mapping->end - mapping->start, mapping->file_offset};
    add_frame(STP_MAP_INFO, bytes_of(info), with_nul(mapping->path));
  }
  const auto [known, is_new] = space.thread_names.try_emplace(uint32_t{sample.tid});
  if (std::exchange(known->second, thread_name) != thread_name || is_new) {
    add_frame(STP_THREAD_INFO, bytes_of(stp_thread_info{sample.time, sample.tid}), with_nul(thread_name));
  }
  sample.address_count = addresses.size();
  add_frame(STP_SAMPLE_INFO, bytes_of(sample),
            {reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes()});
}

void SampleStream::add_source(uint64_t number, std::string_view texts) {
  if (sources_.insert(number).second) add_frame(STP_SOURCE_INFO, bytes_of(stp_source_info{number}), texts);
}

void SampleStream::warn(const std::string& text) {
  add_frame(STP_SAMPLER_NOTICE, "", with_nul(text));
}

void SampleStream::leave_out(pid_t process, const std::string& name, const std::string& reason) {
  if (!left_out_.emplace(name, reason).second) return;
  warn(fmt::format("cannot sample {}, process {}: {}", c_quote(name), process, reason));
}

void SampleStream::begin() {
  add_frame(STP_START_PROFILING_REPLY, "", with_nul("ok"));
}

void SampleStream::end() {
  add_frame(STP_END_PROFILING_REPLY, bytes_of(stp_end_reply{.lost_samples = lost_samples_}), "");
}

bool SampleStream::send_to(int socket) {
  if (bytes_.empty()) return true;
  const ssize_t count = send(socket, bytes_.data(), bytes_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN || errno == EINTR;
  bytes_.erase(0, count);
  return true;
}

void SampleStream::add_frame(stp_sampler_message_type type, std::string_view fixed, std::string_view rest) {
  const size_t start = bytes_.size();
  const size_t length = sizeof(stp_frame_header) + fixed.size() + rest.size();
  bytes_.resize(start + length + stp_frame_padding(length));
  stp_encode_frame(&bytes_[start], bytes_.size() - start, type, fixed.data(), fixed.size(), rest.data(), rest.size());
}

void SampleStream::select(AddressSpace& space) {
  if (!space.number) space.number = space_count_++;
  if (std::exchange(selected_, space.number) == space.number) return;
  add_frame(STP_PROGRAM_INFO, bytes_of(stp_program_info{*space.number, static_cast<stp_u32>(space.process())}), "");
}

}  // namespace spile::staprun
