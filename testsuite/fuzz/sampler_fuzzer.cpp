// Feeds the frame decoder that the sampler and its profiler share, and the parser of START_PROFILING's options. The
// messages must be the same however the stream is cut up.
// instrument: staprun/sampler/options.cpp
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "abi/sampler.h"
#include "staprun/sampler/options.hpp"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void parse_options(const std::string& text) {
  static spile::sampler::Options options;
  if (options.parse(text.c_str()) != nullptr) return;
  require(options.frequency >= 1 && options.frequency <= 1'000'000'000);
  require(options.signal_number >= 0 && options.signal_number <= 64);
  require(options.thread_count == 0 || options.selects(options.threads[options.thread_count - 1]));
}

/// Reads all that a receiver would. It must lie within the frame, which ends where the reader now starts.
std::string contents_of(const stp_sampler_message& message, const stp_frame_reader& reader) {
  if (message.type == STP_END_PROFILING) return "";
  size_t length = 0;
  if (message.type == STP_SAMPLE_INFO) {
    length = message.sample.address_count * sizeof(uint64_t);
    require(length != 0);
  } else if (message.type != STP_END_PROFILING_REPLY) {
    length = std::strlen(message.rest) + 1;
  }
  require(message.rest >= reader.bytes && message.rest + length <= reader.bytes + reader.start);
  std::string rest(message.rest, length);
  if (message.type == STP_START_PROFILING) parse_options(rest);
  return std::string(reinterpret_cast<const char*>(&message.map), sizeof message.map) + rest;
}

std::vector<std::string> decode(std::string_view stream, size_t piece) {
  static stp_frame_reader reader;
  reader.start = reader.end = reader.padding = 0;
  std::vector<std::string> messages;
  while (true) {
    stp_sampler_message message;
    const stp_frame_result result = stp_next_frame(&reader, &message);
    if (result == STP_FRAME_BROKEN || (result == STP_FRAME_AWAITED && stream.empty())) return messages;
    if (result != STP_FRAME_AWAITED) {
      messages.push_back(std::to_string(message.type) +
                         (result == STP_FRAME_DECODED ? contents_of(message, reader) : "?"));
      continue;
    }
    size_t room = 0;
    char* at = stp_frame_room(&reader, &room);
    require(room != 0);
    const size_t count = stream.copy(at, std::min(room, piece));
    stream.remove_prefix(count);
    reader.end += count;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  std::string stream(data + 1, data + size);
  parse_options(stream);
  // Some inputs get a long tail, so that frames reach and pass the size of the buffer.
  const bool is_long = data[0] >= 240;
  if (is_long) stream += std::string(STP_LONGEST_FRAME - data[0] % 16, 'x') + stream;
  require(decode(stream, is_long ? 4099 : data[0] + 1) == decode(stream, stream.size()));
  return 0;
}
