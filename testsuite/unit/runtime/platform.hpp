// The runtime core's surroundings, for tests: output and messages are collected in strings.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>

#define _Bool bool
extern "C" {
#include "core/internal.h"
}

namespace spile::test {

constexpr size_t string_limit = 63;

class String {
 public:
  explicit String(const std::string& text = "") { stp_string_set(get(), text.c_str()); }
  stp_string* get() { return reinterpret_cast<stp_string*>(words_.data()); }
  std::string text() { return {get()->text, get()->length}; }

 private:
  std::array<stp_u64, STP_STRING_WORDS(string_limit)> words_{};
};

class RuntimeTest : public testing::Test {
 protected:
  RuntimeTest();
  ~RuntimeTest() override { stp_context_destroy(c); }

  /// Each flushed record.
  static std::vector<std::string>& records();
  std::string take_output();
  /// Ends the pending error, and returns its text.
  std::string take_error();

  stp_context* c;
};

}  // namespace spile::test
