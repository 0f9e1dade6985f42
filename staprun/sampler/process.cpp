#include "staprun/sampler/process.hpp"

#include <fcntl.h>

#include <algorithm>

namespace spile::sampler {
namespace {

uint64_t value_of(std::string_view line, std::string_view label) {
  if (!line.starts_with(label)) return 0;
  const char* value = line.data() + label.size();
  return take_number(value);
}

}  // namespace

ProcessStatus read_process_status() {
  ProcessStatus status{};
  const long file = call_kernel(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (file < 0) return status;
  std::array<char, 2048> block{};
  std::array<char, 48> line{};
  for (long count = 0; (count = call_kernel(SYS_read, file, block.data(), block.size())) > 0;) {
    for (const char character : std::string_view(block.data(), count)) {
      append_text(line, {&character, 1});
      if (character != '\n') continue;
      status.is_traced |= value_of(line.data(), "TracerPid:") != 0;
      // Before Linux 5.9 there is only the mode.
      status.seccomp_filters = std::max({status.seccomp_filters, value_of(line.data(), "Seccomp_filters:"),
                                         std::min<uint64_t>(value_of(line.data(), "Seccomp:"), 1)});
      line[0] = '\0';
    }
  }
  call_kernel(SYS_close, file);
  return status;
}

}  // namespace spile::sampler
