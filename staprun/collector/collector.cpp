#include "staprun/collector/collector.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "base/diagnostics.hpp"
#include "staprun/sampler/options.hpp"

namespace spile::staprun {
namespace {

constexpr int pause_milliseconds = 10;

}  // namespace

void Collector::start(pid_t command) {
  const std::optional<stp_sampler_message> request = next_request();
  sampler::Options options{};
  if (!request || request->type != STP_START_PROFILING || options.parse(request->rest)) {
    throw Error("bad-reply", "the script did not ask for samples", "build it again");
  }
  source_->start(command, options.frequency);
  stream_.begin();
  stream_.send_to(script_.get());
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

std::optional<stp_sampler_message> Collector::next_request() {
  stp_receive_frames(&requests_, script_.get());
  stp_sampler_message message;
  if (stp_next_frame(&requests_, &message) != STP_FRAME_DECODED) return std::nullopt;
  return message;
}

void Collector::run(const std::stop_token& stop) {
  bool is_sampling = true;
  while (!stop.stop_requested() && (is_sampling || !stream_.is_empty())) {
    pollfd script{script_.get(), static_cast<short>(stream_.is_empty() ? POLLIN : POLLIN | POLLOUT), 0};
    poll(&script, 1, pause_milliseconds);
    if ((script.revents & POLLHUP) != 0) return;
    if (is_sampling && !collect()) {
      is_sampling = false;
      stream_.end();
    }
    if (!stream_.send_to(script_.get())) return;
  }
}

bool Collector::collect() {
  try {
    const std::optional<stp_sampler_message> request = next_request();
    source_->collect(stream_);
    if (!request || request->type != STP_END_PROFILING) return true;
    source_->finish(stream_);
  } catch (const std::exception& error) {
    stream_.warn(fmt::format("sampling has stopped: {}", error.what()));
  }
  return false;
}

}  // namespace spile::staprun
