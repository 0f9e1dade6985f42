// What the sampler's parts need of the system. It runs inside any program, so none of it uses malloc. Its globals are
// initialised as constants, since a wrapper may be called before any constructor. It must at least load beside musl, so
// what only glibc has is referred to weakly.
#pragma once

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <string_view>
#include <type_traits>
#include <utility>

#include "abi/processor.h"
#include STP_ARCH_FILE(sampling.h)

/// Marks a function that stands in for the C library's.
#define SPILE_WRAPPER extern "C" __attribute__((visibility("default")))

namespace spile::sampler {

constexpr uint64_t millisecond = 1'000'000;
constexpr uint64_t second = 1'000'000'000;

using ThreadName = std::array<char, 16>;

template <typename Value>
long as_word(Value value) {
  if constexpr (std::is_null_pointer_v<Value>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

/// As syscall(), which is one of the functions that the sampler wraps. It is no cancellation point.
template <typename... Arguments>
long call_kernel(long number, Arguments... arguments) {
  const std::array<long, 6> words{as_word(arguments)...};
  number = stp_system_call(number, words.data());
  constexpr long highest_error = 4095;
  if (number >= 0 || number < -highest_error) return number;
  errno = static_cast<int>(-number);
  return -1;
}

/// Zeros, or null.
inline void* map_memory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

/// Adds as much of `more` as fits.
template <size_t Size>
void append_text(std::array<char, Size>& text, std::string_view more) {
  size_t length = std::string_view(text.data()).size();
  for (size_t i = 0; i < more.size() && length + 1 < Size; i++) text[length++] = more[i];
  text[length] = '\0';
}

template <size_t Size>
void set_text(std::array<char, Size>& text, std::string_view value) {
  text[0] = '\0';
  append_text(text, value);
}

/// Reads a number after any blanks, and moves `text` past it. 0 if there is none.
inline uint64_t take_number(const char*& text, unsigned base = 10) {
  constexpr std::string_view digits = "0123456789abcdef";
  while (*text == ' ' || *text == '\t') text++;
  uint64_t value = 0;
  for (; digits.find(*text) < base; text++) value = value * base + digits.find(*text);
  return value;
}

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
  call_kernel(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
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

/// FNV-1a, with its lower half mixed into the upper.
inline uint64_t fingerprint_of(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char character : text) hash = (hash ^ static_cast<uint8_t>(character)) * 0x100000001b3;
  return hash ^ hash << 32;
}

}  // namespace spile::sampler
