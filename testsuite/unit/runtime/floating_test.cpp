// The integer implementation of doubles must agree, bit for bit, with this machine's own.
#include <bit>
#include <cmath>
#include <random>

#include "platform.hpp"

extern "C" {
stp_s64 stp_fn_fp_add(stp_context*, stp_s64, stp_s64);
stp_s64 stp_fn_fp_mul(stp_context*, stp_s64, stp_s64);
stp_s64 stp_fn_fp_div(stp_context*, stp_s64, stp_s64);
stp_s64 stp_fn_fp_rem(stp_context*, stp_s64, stp_s64);
stp_s64 stp_fn_fp_sqrt(stp_context*, stp_s64);
stp_s64 stp_fn_long_to_fp(stp_context*, stp_s64);
stp_s64 stp_fn_fp32_to_fp64(stp_context*, stp_s64);
stp_s64 stp_fn_string_to_fp(stp_context*, const stp_string*);
void stp_fn_fp_to_string(stp_context*, stp_string*, stp_s64, stp_s64);
}

namespace spile::test {
namespace {

using Floating = RuntimeTest;

/// Every NaN counts as the same one.
stp_s64 bits(double value) {
  return std::bit_cast<stp_s64>(std::isnan(value) ? std::nan("") : value);
}

std::vector<double> samples() {
  std::vector<double> all{
      0.0, 1.0, 2.0, 3.0, 0.5, 1.5, 2.5, 0.1, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, INFINITY, NAN};
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same numbers every time.
  for (int i = 0; i < 40; i++) {
    all.push_back(std::bit_cast<double>(random()));
    all.push_back(std::bit_cast<double>(random() >> 12));
    all.push_back(std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 80) - 100));
  }
  for (size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
  return all;
}

TEST_F(Floating, ArithmeticIsExact) {
  const std::vector<double> all = samples();
  for (const double a : all) {
    ASSERT_EQ(stp_fn_fp_sqrt(c, bits(a)), bits(std::sqrt(a))) << a;
    ASSERT_EQ(stp_fn_long_to_fp(c, bits(a)), bits(static_cast<double>(bits(a)))) << a;
    const auto word = static_cast<uint32_t>(bits(a) >> 32);
    ASSERT_EQ(stp_fn_fp32_to_fp64(c, word), bits(std::bit_cast<float>(word))) << word;
    for (const double b : all) {
      ASSERT_EQ(stp_fn_fp_add(c, bits(a), bits(b)), bits(a + b)) << a << " + " << b;
      ASSERT_EQ(stp_fn_fp_mul(c, bits(a), bits(b)), bits(a * b)) << a << " * " << b;
      ASSERT_EQ(stp_fn_fp_div(c, bits(a), bits(b)), bits(a / b)) << a << " / " << b;
      ASSERT_EQ(stp_fn_fp_rem(c, bits(a), bits(b)), bits(std::remainder(a, b))) << a << " rem " << b;
    }
  }
}

TEST_F(Floating, TextIsExact) {
  for (const double a : samples()) {
    if (!std::isfinite(a)) continue;
    std::array<char, string_limit + 1> expected{};
    for (const int places : {0, 1, 17, 100}) {
      String text;
      stp_fn_fp_to_string(c, text.get(), bits(a), places);
      ASSERT_GT(std::snprintf(expected.data(), expected.size(), "%.*f", places, a), 0);
      ASSERT_EQ(text.text(), expected.data());
    }
    for (const int places : {3, 16, 50}) {
      ASSERT_GT(std::snprintf(expected.data(), expected.size(), "%.*e", places, a), 0);
      ASSERT_EQ(stp_fn_string_to_fp(c, String(expected.data()).get()), bits(std::strtod(expected.data(), nullptr)))
          << expected.data();
    }
  }
}

TEST_F(Floating, ExtremePowersOfTenStayInBounds) {
  for (const char* text : {"9999999999999999999999999999999999999999e310",
                           "9999999999999999999999999999999999999999e-370", "1e99999999999", "1e-99999999999"}) {
    EXPECT_EQ(stp_fn_string_to_fp(c, String(text).get()), bits(std::strtod(text, nullptr))) << text;
  }
}

}  // namespace
}  // namespace spile::test
