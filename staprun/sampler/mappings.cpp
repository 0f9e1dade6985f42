#include "staprun/sampler/mappings.hpp"

#include <fcntl.h>

#include <algorithm>

#include "staprun/sampler/system.hpp"

namespace spile::sampler {
namespace {

char* next_field(char* text) {
  text += std::strcspn(text, " ");
  return text + std::strspn(text, " ");
}

/// The kernel writes a newline in a path as \012.
void unescape(char* path) {
  while (char* escape = std::strstr(path, "\\012")) {
    *escape = '\n';
    std::memmove(escape + 1, escape + 4, std::strlen(escape + 4) + 1);
  }
}

}  // namespace

const Mappings::Mapping* Mappings::List::at(uint64_t address) const {
  const Mapping* end = mappings.data() + count;
  const Mapping* found =
      std::partition_point(mappings.data(), end, [address](const Mapping& mapping) { return mapping.end <= address; });
  return found != end && found->start <= address ? found : nullptr;
}

bool Mappings::holds(uint64_t address) const {
  return lists_[known_index_].at(address) != nullptr;
}

/// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
void Mappings::read_line(char* line, List& found, Outbox& outbox) {
  char* permissions = next_field(line);
  if (std::strlen(permissions) < 4 || permissions[2] != 'x' || found.count == found.mappings.size()) return;
  const char* number = line;
  const uint64_t start = take_number(number, 16);
  const Mapping mapping{start, take_number(++number, 16), fingerprint_of(line)};
  const Mapping* earlier = known().at(start);
  if (!earlier || earlier->fingerprint != mapping.fingerprint) {
    char* offset = next_field(permissions);
    char* path = next_field(next_field(next_field(offset)));
    unescape(path);
    number = offset;
    const stp_map_info info{read_clock(CLOCK_MONOTONIC), start, mapping.end - start, take_number(number, 16)};
    if (!outbox.add_fields(STP_MAP_INFO, info, Outbox::with_nul(*path != '\0' ? path : "//anon"))) return;
  }
  found.mappings[found.count++] = mapping;
}

void Mappings::scan(Outbox& outbox) {
  // /proc/self/maps is empty once the main thread has ended.
  const int file = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  List& found = lists_[1 - known_index_];
  found.count = 0;
  size_t length = 0;
  for (ssize_t count = 0; (count = read(file, text_.data() + length, text_.size() - length)) > 0;) {
    char* line = text_.data();
    char* end = line + length + count;
    for (char* newline = nullptr; (newline = std::find(line, end, '\n')) != end; line = newline + 1) {
      *newline = '\0';
      read_line(line, found, outbox);
    }
    length = end - line;
    std::memmove(text_.data(), line, length);
  }
  close(file);
  known_index_ = 1 - known_index_;
}

}  // namespace spile::sampler
