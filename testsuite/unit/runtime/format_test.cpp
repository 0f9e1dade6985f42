// Formats and strings against the C library's.
#include <cstdio>
#include <random>

#include "platform.hpp"

namespace spile::test {
namespace {

using FormatTest = RuntimeTest;

template <typename Value>
std::string c_format(const std::string& format, int width, int precision, Value value) {
  std::array<char, 256> text{};
  std::snprintf(text.data(), text.size(), format.c_str(), width, precision, value);
  return text.data();
}

TEST_F(FormatTest, IntegersAndStringsAgreeWithC) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 20000; round++) {
    const char conversion = "duoxXs"[random() % 6];
    const int width = static_cast<int>(random() % 60) - 20;
    const int precision = random() % 2 == 0 ? -1 : 1 + static_cast<int>(random() % 25);
    const stp_s64 number = static_cast<stp_s64>(random()) >> (random() % 64);
    auto flags = static_cast<stp_u8>(random() % 32);
    // Where SystemTap follows the kernel's printf and not C's.
    if (precision >= 0 || conversion == 's') flags &= ~STP_FLAG_ZERO;
    if (number == 0 || conversion == 'o' || conversion == 's') flags &= ~STP_FLAG_ALTERNATE;

    std::string format = "<%";
    for (int bit = 0; bit < 5; bit++) format += ((flags >> bit) & 1) != 0 ? std::string(1, "-+ #0"[bit]) : "";
    format += std::string(conversion == 's' ? "*.*" : "*.*ll") + conversion;
    String text(std::string(random() % 30, 'x'));
    std::array<stp_value, 3> arguments{{{width}, {precision}, {number}}};
    if (conversion == 's') arguments[2].string = text.get();
    const std::string expected = conversion == 's' ? c_format(format, width, precision, text.get()->text)
                                                   : c_format(format, width, precision, number);

    const stp_format_piece piece{"<", 1, conversion, flags, STP_FROM_ARGUMENT, STP_FROM_ARGUMENT};
    String result;
    stp_format(c, nullptr, &piece, 1, arguments.data());
    stp_format(c, result.get(), &piece, 1, arguments.data());
    ASSERT_EQ(take_output(), expected) << format << " " << width << " " << precision;
    ASSERT_EQ(result.text(), expected.substr(0, string_limit));
  }
}

TEST_F(FormatTest, TheRuntimesOwnPrintfKnowsCsLengths) {
  String result;
  stp_string_format(result.get(), "%d %u %lld %#x %5s|%-3c|%.2s%%", -1, -1, -5000000000LL, 255, "ab", 'z', "long");
  EXPECT_EQ(result.text(), "-1 4294967295 -5000000000 0xff    ab|z  |lo%");
}

TEST_F(FormatTest, LongOutputIsCutIntoRecordsOnlyBetweenPrints) {
  const std::string line = std::string(999, 'x') + "\n";
  const stp_format_piece piece{line.data(), static_cast<stp_u32>(line.size())};
  for (int i = 0; i < 100; i++) stp_format(c, nullptr, &piece, 1, nullptr);
  ASSERT_GT(records().size(), 1U);
  for (const std::string& record : records()) EXPECT_EQ(record.size() % line.size(), 0U);
  EXPECT_EQ(take_output().size(), 100 * line.size());
}

TEST_F(FormatTest, OnePrintMayExceedTheBuffer) {
  const stp_format_piece piece{"", 0, 'd', 0, 30000, STP_UNSPECIFIED};
  const stp_value seven{7};
  stp_format(c, nullptr, &piece, 1, &seven);
  EXPECT_EQ(take_output(), std::string(29999, ' ') + "7");
}

TEST_F(FormatTest, StringsAgreeWithStdString) {
  std::mt19937 random(4);
  const auto any_text = [&] {
    std::string text(random() % 50, 'a');
    for (char& character : text) character = random() % 8 == 0 ? '\xf0' : character;
    return text;
  };
  String left;
  String right;
  for (int round = 0; round < 5000; round++) {
    const std::string one = any_text();
    const std::string other = round % 4 == 0 ? one : any_text();
    // Whatever an earlier, longer string left behind must not count.
    stp_string_set(left.get(), one.c_str());
    stp_string_copy(right.get(), String(other).get());
    ASSERT_EQ(stp_string_equal(left.get(), right.get()), one == other);
    ASSERT_EQ(stp_string_compare(left.get(), right.get()) < 0, one < other);
    stp_string_append(left.get(), right.get());
    ASSERT_TRUE(stp_string_equal(left.get(), String(one + other).get()));
    stp_string_append(right.get(), right.get());
    ASSERT_EQ(right.text(), (other + other).substr(0, string_limit));
  }
}

}  // namespace
}  // namespace spile::test
