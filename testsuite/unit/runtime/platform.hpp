// The runtime core's surroundings, for tests: output and messages are collected in strings.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <functional>
#include <string>

#define _Bool bool
extern "C" {
#include "core/internal.h"
#include "core/supply.h"
}

namespace spile::test {

constexpr size_t string_limit = 63;
constexpr size_t usual_string_limit = 15;

/// What the platform answers.
struct Machine {
  static constexpr size_t usual_free_memory = size_t{4} << 30;

  size_t free_memory = usual_free_memory;
  bool may_sleep = true;
  std::atomic<bool> refill_is_requested = false;
  std::atomic<int> slices = 0;
};
extern Machine machine;

// The script's only globals.
inline stp_s64 tallied_number;
inline stp_aggregate* tallied_samples;
constexpr std::array<stp_global, 2> tallies{
    {{.storage = &tallied_number, .kind = STP_LONG, .has_shares = 1},
     {.storage = &tallied_samples, .kind = STP_AGGREGATE, .share_offset = sizeof(stp_s64), .has_shares = 1}}};

class String {
 public:
  explicit String(const std::string& text = "") { stp_string_set(get(), text.c_str()); }
  stp_string* get() { return reinterpret_cast<stp_string*>(words_.data()); }
  std::string text() { return {get()->text, get()->length}; }

 private:
  std::array<stp_u64, STP_STRING_WORDS(string_limit)> words_{};
};

/// Runs `work` on two threads at once, each with a context of its own.
void on_two_cpus(const std::function<void(stp_context*)>& work);

class RuntimeTest : public testing::Test {
 protected:
  RuntimeTest();
  ~RuntimeTest() override { stp_context_destroy(c); }

  /// Gives `c` the budget of a hit. Until then it has no limit.
  void start_hit();
  /// Each flushed record.
  static std::vector<std::string>& records();
  std::string take_output();
  /// Ends the pending error, and returns its text.
  std::string take_error();

  stp_context* c;
};

}  // namespace spile::test
