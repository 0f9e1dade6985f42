// The options of START_PROFILING.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>

namespace spile::sampler {

/// All zeros until it is parsed, so that it takes no room in the library's file.
struct Options {
  uint64_t frequency;
  int signal_number;  ///< 0 for the default.
  bool wants_notices;
  bool wants_python;
  size_t thread_count;  ///< 0 for every thread.
  std::array<pid_t, 4096> threads;

  /// Unknown keys are passed over. Returns what is wrong, or null.
  const char* parse(const char* text);
  bool selects(pid_t thread) const;
};

/// 0 unless `text` starts with the number of a signal that can carry samples, and then ends or has a space.
int parse_signal(const char* text);

}  // namespace spile::sampler
