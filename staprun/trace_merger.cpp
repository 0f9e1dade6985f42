#include "staprun/trace_merger.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/diagnostics.hpp"

namespace spile::staprun {
namespace {

constexpr size_t buffer_bytes = size_t{256} * 1024;
constexpr size_t max_record_bytes = buffer_bytes / 4;

/// The sequence wraps, so only differences have an order.
int32_t distance(uint32_t from, uint32_t to) {
  return static_cast<int32_t>(to - from);
}

}  // namespace

TraceMerger::TraceMerger(const std::vector<int>& descriptors) {
  for (const int descriptor : descriptors) {
    files_.push_back({descriptor, std::make_unique_for_overwrite<char[]>(buffer_bytes)});
  }
}

inline std::optional<stp_record_header> TraceMerger::File::first_record() const {
  stp_record_header header;
  if (end - start < sizeof header) return std::nullopt;
  std::memcpy(&header, &buffer[start], sizeof header);
  if (end - start - sizeof header < header.length) return std::nullopt;
  return header;
}

pollfd TraceMerger::wait_for(size_t file) const {
  const File& source = files_[file];
  const bool has_room = source.end - source.start <= buffer_bytes - max_record_bytes;
  return {has_room && !source.has_ended ? source.descriptor : -1, POLLIN, 0};
}

bool TraceMerger::read(size_t file) {
  if (wait_for(file).fd < 0) return false;
  File& source = files_[file];
  std::memmove(source.buffer.get(), source.buffer.get() + source.start, source.end - source.start);
  source.end -= std::exchange(source.start, 0);

  const ssize_t count = ::read(source.descriptor, &source.buffer[source.end], buffer_bytes - source.end);
  if (count < 0 && errno != EAGAIN && errno != EINTR) throw system_error("cannot read the script's output");
  if (count == 0) {
    // A trace file that is merely empty may read as 0 too; only a pipe hangs up.
    pollfd state{source.descriptor, POLLIN, 0};
    source.has_ended = poll(&state, 1, 0) > 0 && state.revents == POLLHUP;
  }
  if (count <= 0) return false;
  source.end += count;
  if (source.end > max_record_bytes && !source.first_record()) {
    throw Error("bad-record", "the script's output holds a record of an impossible length",
                "build the script again with the stap that came with this staprun");
  }
  return true;
}

bool TraceMerger::take_records(File& file) {
  const size_t first = file.start;
  text_.resize(std::max(text_.size(), text_length_ + file.end - file.start));
  char* to = text_.data() + text_length_;
  while (const std::optional<stp_record_header> header = file.first_record()) {
    // A record from behind the sequence was given up on. Late is better than never.
    const int32_t ahead = distance(next_sequence_, header->sequence);
    if (ahead > 0) break;
    if (ahead == 0) next_sequence_++;
    to = std::copy_n(file.buffer.get() + file.start + sizeof *header, header->length, to);
    file.start += sizeof *header + header->length;
  }
  text_length_ = to - text_.data();
  return file.start != first;
}

std::string_view TraceMerger::merge() {
  text_length_ = 0;
  for (bool advanced = true; advanced;) {
    advanced = false;
    for (File& file : files_) {
      if (file.start != file.end && take_records(file)) advanced = true;
    }
  }
  return {text_.data(), text_length_};
}

bool TraceMerger::is_waiting() const {
  return std::any_of(files_.begin(), files_.end(), [](const File& file) { return file.first_record().has_value(); });
}

uint32_t TraceMerger::skip_gap() {
  std::optional<int32_t> nearest;
  for (const File& file : files_) {
    const std::optional<stp_record_header> header = file.first_record();
    if (header) nearest = std::min(nearest.value_or(INT32_MAX), distance(next_sequence_, header->sequence));
  }
  const uint32_t missing = std::max(nearest.value_or(0), 0);
  next_sequence_ += missing;
  return missing;
}

}  // namespace spile::staprun
