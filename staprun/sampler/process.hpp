// How this process is being sampled, and what in its state forbids that.
#pragma once

#include "staprun/sampler/system.hpp"

namespace spile::sampler {

enum class Mode {
  unstarted,
  reporting,  ///< To the staprun that started it. The process has no thread or descriptor of ours.
  serving,    ///< Any profiler that connects.
  left_out,
  confined,  ///< Left out, and a system call of ours might kill it.
};

inline constinit std::atomic<Mode> mode = Mode::unstarted;
/// The process that the sampler's variables describe.
inline constinit pid_t own_process = 0;

inline bool is_active() {
  return mode == Mode::reporting || mode == Mode::serving;
}

/// False in a child that has our variables but not our timers, as one of vfork does.
inline bool is_own_process() {
  return getpid() == own_process;
}

struct ProcessStatus {
  bool is_traced;
  uint64_t seccomp_filters;
};

/// Makes only system calls that the dynamic loader has made.
ProcessStatus read_process_status();

constexpr const char* traced_reason = "a debugger is tracing it, and would see the sampler's signals";

}  // namespace spile::sampler
