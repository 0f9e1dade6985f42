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
inline stp_map* tallied_counts;
inline stp_map* tallied_latencies;

/// Each cache has room to itself, after the scalars.
constexpr stp_u32 room_for_cache = 16384;
constexpr stp_cache_shape cache_at(stp_u32 place, stp_u32 entry_count, stp_u32 bytes_of_share) {
  return {place * room_for_cache, entry_count, STP_CACHE_ENTRY_HEADER_BYTES + bytes_of_share};
}

constexpr std::array<stp_global, 4> tallies{
    {{.storage = &tallied_number, .kind = STP_LONG, .share_offset = STP_SHARE_HEADER_BYTES, .has_shares = 1},
     {.storage = &tallied_samples,
      .kind = STP_AGGREGATE,
      .share_offset = STP_SHARE_HEADER_BYTES + sizeof(stp_s64),
      .has_shares = 1},
     {.storage = &tallied_counts,
      .kind = STP_LONG,
      .key_count = 1,
      .capacity = 2048,
      .has_shares = 1,
      .element_cache = cache_at(1, STP_MOST_CACHED_SHARES, sizeof(stp_s64))},
     {.storage = &tallied_latencies,
      .kind = STP_AGGREGATE,
      .key_count = 1,
      .capacity = 2048,
      .has_shares = 1,
      .tracks_percentiles = 1,
      .element_cache = cache_at(2, 4, STP_AGGREGATE_WORDS * sizeof(stp_s64)),
      .page_cache = cache_at(3, 4, STP_CACHED_PAGE_BYTES)}}};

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
