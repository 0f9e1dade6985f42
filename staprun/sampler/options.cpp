#include "staprun/sampler/options.hpp"

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstring>

namespace spile::sampler {
namespace {

constexpr uint64_t default_frequency = 4000;
constexpr uint64_t highest_frequency = 1'000'000'000;

bool skip(const char*& text, const char* prefix) {
  const size_t length = std::strlen(prefix);
  if (std::strncmp(text, prefix, length) != 0) return false;
  text += length;
  return true;
}

bool ends_word(char character) {
  return character == ' ' || character == '\0';
}

/// 0 if there is no number, or it is above `highest`.
uint64_t read_number(const char*& text, uint64_t highest) {
  uint64_t value = 0;
  for (; *text >= '0' && *text <= '9'; text++) {
    value = value * 10 + (*text - '0');
    if (value > highest) return 0;
  }
  return value;
}

bool read_threads(const char* text, Options& options) {
  do {
    const auto thread = static_cast<pid_t>(read_number(text, INT_MAX));
    if (thread == 0 || options.thread_count == options.threads.size()) return false;
    options.threads[options.thread_count++] = thread;
  } while (skip(text, ","));
  return ends_word(*text);
}

}  // namespace

int parse_signal(const char* text) {
  const auto number = static_cast<int>(read_number(text, SIGRTMAX));
  // The others report faults, control jobs or belong to the C library.
  constexpr std::array<int, 9> spare{SIGUSR1, SIGUSR2, SIGALRM, SIGSTKFLT, SIGURG, SIGVTALRM, SIGPROF, SIGIO, SIGPWR};
  const bool is_usable = number >= SIGRTMIN || std::find(spare.begin(), spare.end(), number) != spare.end();
  return is_usable && ends_word(*text) ? number : 0;
}

const char* Options::parse(const char* text) {
  frequency = default_frequency;
  signal_number = 0;
  wants_notices = wants_python = false;
  thread_count = 0;
  const char* fault = nullptr;
  for (; *text != '\0'; text += std::strcspn(text, " ")) {
    text += std::strspn(text, " ");
    if (skip(text, "freq=")) {
      frequency = read_number(text, highest_frequency);
      if (frequency == 0 || !ends_word(*text)) fault = "freq= takes a number from 1 to 1000000000";
    } else if (skip(text, "signal=")) {
      signal_number = parse_signal(text);
      if (signal_number == 0) fault = "the chosen signal cannot carry samples; choose one from 34 to 64";
    } else if (skip(text, "tids=")) {
      if (!read_threads(text, *this)) fault = "tids= takes up to 4096 thread IDs, with commas between";
    } else if (skip(text, "notices=")) {
      wants_notices = *text == '1';
    } else if (skip(text, "python=")) {
      wants_python = *text == '1';
    }
  }
  return fault;
}

bool Options::selects(pid_t thread) const {
  const pid_t* end = threads.data() + thread_count;
  return thread_count == 0 || std::find(threads.data(), end, thread) != end;
}

}  // namespace spile::sampler
