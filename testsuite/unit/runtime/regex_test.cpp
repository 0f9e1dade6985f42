// The translator's compiler and the runtime's matcher together, against the C library's.
#include "ir/regex.hpp"

#include <regex.h>

#include <random>

#include "platform.hpp"

extern "C" void stp_fn_matched(stp_context* c, stp_string* result, stp_s64 group);

namespace spile::test {
namespace {

class RegexTest : public RuntimeTest {
 protected:
  bool matches(const std::string& pattern, const std::string& subject) {
    const ir::Regex compiled = ir::compile_regex(pattern);
    const stp_regex regex{reinterpret_cast<const stp_regex_instruction*>(compiled.instructions.data()),
                          reinterpret_cast<const stp_byte_set*>(compiled.sets.data()),
                          static_cast<stp_u32>(compiled.instructions.size()),
                          static_cast<stp_u32>(compiled.group_count)};
    return stp_regex_match(c, &regex, String(subject).get());
  }

  std::string group(int number) {
    String text;
    stp_fn_matched(c, text.get(), number);
    return text.text();
  }

  std::string any_pattern(int depth) {
    constexpr std::array atoms{"a", "b", "c", ".", "[ab]", "[^a]", "[[:alpha:]]", "\\."};
    constexpr std::array counts{"", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}"};
    std::string pattern;
    for (size_t pieces = 1 + random() % 3; pieces > 0; pieces--) {
      pattern += depth > 0 && random() % 3 == 0 ? "(" + any_pattern(depth - 1) + ")" : atoms[random() % atoms.size()];
      pattern += counts[random() % counts.size()];
    }
    return depth > 0 && random() % 4 == 0 ? pattern + "|" + any_pattern(depth - 1) : pattern;
  }

  std::mt19937 random{5};
};

TEST_F(RegexTest, FindsTheLeftmostLongestMatch) {
  for (int round = 0; round < 600; round++) {
    const std::string pattern = (round % 5 == 0 ? "^" : "") + any_pattern(2) + (round % 7 == 0 ? "$" : "");
    regex_t model;
    ASSERT_EQ(regcomp(&model, pattern.c_str(), REG_EXTENDED), 0) << pattern;
    for (int trial = 0; trial < 8; trial++) {
      std::string subject(random() % 12, ' ');
      for (char& character : subject) character = "aabbc."[random() % 6];
      regmatch_t whole{};
      const bool expected = regexec(&model, subject.c_str(), 1, &whole, 0) == 0;
      EXPECT_EQ(matches(pattern, subject), expected) << pattern << " on " << subject;
      if (!expected) continue;
      EXPECT_EQ(group(0), subject.substr(whole.rm_so, whole.rm_eo - whole.rm_so)) << pattern << " on " << subject;
    }
    regfree(&model);
  }
}

TEST_F(RegexTest, DoesNotBacktrack) {
  // A backtracking matcher would need some 2^60 steps for each of these.
  const std::string subject(60, 'a');
  EXPECT_FALSE(matches("(a*)*b", subject));
  EXPECT_FALSE(matches("^(a|aa)+c", subject));
  EXPECT_TRUE(matches("^(a?){60}a{60}$", subject));
}

TEST_F(RegexTest, GivesGroupsOfTheLastMatchOnly) {
  ASSERT_TRUE(matches("(x)|(y+)(z?)", "ayyb"));
  EXPECT_EQ(group(1) + "," + group(2) + "," + group(3), ",yy,");
  ASSERT_FALSE(matches("q", "ayyb"));
  group(0);
  EXPECT_NE(take_error().find("did not match"), std::string::npos);
}

}  // namespace
}  // namespace spile::test
