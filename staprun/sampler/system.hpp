// What the sampler's parts need of the system. It runs inside any program, so none of it uses malloc. Its globals are
// initialised as constants, since the server starts before the constructors of other files would run.
#pragma once

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <ctime>

/// Marks a function that stands in for the C library's.
#define SPILE_WRAPPER extern "C" __attribute__((visibility("default")))

namespace spile::sampler {

constexpr uint64_t millisecond = 1'000'000;
constexpr uint64_t second = 1'000'000'000;

using ThreadName = std::array<char, 16>;

/// 0 if there is no such clock.
inline uint64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * second + now.tv_nsec;
}

inline timespec to_timespec(uint64_t nanoseconds) {
  return {static_cast<time_t>(nanoseconds / second), static_cast<long>(nanoseconds % second)};
}

/// Takes and returns the kernel's mask, which has a bit for each signal.
inline uint64_t change_real_mask(int how, uint64_t signals) {
  uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
  return before;
}

class SavedErrno {
 public:
  SavedErrno() = default;
  SavedErrno(const SavedErrno&) = delete;
  SavedErrno& operator=(const SavedErrno&) = delete;
  ~SavedErrno() { errno = value_; }

 private:
  int value_ = errno;
};

/// The function that a wrapper hides. Another library's constructor may call the wrapper before ours has run.
template <typename Function>
class Hidden {
 public:
  explicit constexpr Hidden(const char* name) : name_(name) {}

  Function* get() {
    if (!function_) function_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    return function_;
  }

 private:
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

}  // namespace spile::sampler
