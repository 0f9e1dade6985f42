#include "staprun/output/trace_merger.hpp"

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

inline bool TraceMerger::take_marked(File& file, const stp_record_header& header, Batch& batch) const {
  const char* bytes = file.buffer.get() + file.start + sizeof header;
  if (!expects_marks_ || header.length == 0 || bytes[0] != '\0') return false;
  batch = {.end = End::marked, .marked = {bytes + 1, header.length - 1}, .sequence = header.sequence};
  file.start += sizeof header + header.length;
  return true;
}

bool TraceMerger::take_records(File& file, size_t room, Batch& batch) {
  const size_t first = file.start;
  text_.resize(std::max(text_.size(), text_length_ + file.end - file.start));
  size_t length = text_length_;
  while (const std::optional<stp_record_header> header = file.first_record()) {
    // A record from behind the sequence was given up on. Late is better than never.
    const int32_t ahead = distance(next_sequence_, header->sequence);
    if (ahead > 0) break;
    if (length + header->length > room) {
      batch.end = End::no_room;
      break;
    }
    if (ahead == 0) next_sequence_++;
    if (take_marked(file, *header, batch)) break;
    std::copy_n(file.buffer.get() + file.start + sizeof *header, header->length, text_.data() + length);
    length += header->length;
    file.start += sizeof *header + header->length;
    if (header->length == 0) {
      batch.end = End::switch_file;
      break;
    }
  }
  text_length_ = length;
  return file.start != first;
}

TraceMerger::Batch TraceMerger::merge(size_t room) {
  text_length_ = 0;
  Batch batch;
  for (bool advanced = true; advanced && batch.end == End::no_more;) {
    advanced = false;
    for (File& file : files_) {
      if (file.start != file.end && batch.end == End::no_more && take_records(file, room, batch)) advanced = true;
    }
    if (!advanced && batch.end == End::no_more) advanced = pass_settled_gap();
  }
  batch.bytes = {text_.data(), text_length_};
  return batch;
}

TraceMerger::Batch TraceMerger::take_unmerged(size_t file, size_t room) {
  File& source = files_[file];
  const size_t first = source.start;
  size_t length = 0;
  Batch batch;
  for (std::optional<stp_record_header> header; batch.end == End::no_more && (header = source.first_record());) {
    if (length + sizeof *header + header->length > room) {
      batch.end = End::no_room;
    } else if (!take_marked(source, *header, batch)) {
      length += sizeof *header + header->length;
      source.start = first + length;
      if (header->length == 0) batch.end = End::switch_file;
    }
  }
  batch.bytes = {source.buffer.get() + first, length};
  return batch;
}

void TraceMerger::resume_after(uint32_t last_sequence) {
  // The sequence may have wrapped. Start as far back as leaves room for newer records to count as newer.
  constexpr uint32_t oldest_age = uint32_t{1} << 30;
  if (!last_settled_) next_sequence_ = last_sequence - oldest_age;
  last_settled_ = last_sequence;
}

/// Returns whether there may be more to merge now.
bool TraceMerger::pass_settled_gap() {
  if (!last_settled_) return false;
  const int32_t settled = distance(next_sequence_, *last_settled_ + 1);
  if (settled <= 0) {
    last_settled_.reset();
    return false;
  }
  bool got_more = false;
  for (size_t file = 0; file < files_.size(); file++) {
    if (!files_[file].first_record() && read(file)) got_more = true;
  }
  if (!got_more) next_sequence_ += std::min<uint32_t>(gap_size().value_or(settled), settled);
  return true;
}

bool TraceMerger::is_waiting() const {
  return gap_size().has_value();
}

/// From the next number to the nearest record that is here.
std::optional<uint32_t> TraceMerger::gap_size() const {
  std::optional<uint32_t> nearest;
  for (const File& file : files_) {
    const std::optional<stp_record_header> header = file.first_record();
    if (!header) continue;
    const uint32_t ahead = std::max(distance(next_sequence_, header->sequence), 0);
    nearest = std::min(nearest.value_or(UINT32_MAX), ahead);
  }
  return nearest;
}

uint32_t TraceMerger::skip_gap() {
  const uint32_t missing = gap_size().value_or(0);
  next_sequence_ += missing;
  return missing;
}

}  // namespace spile::staprun
