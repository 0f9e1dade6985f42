#include <gtest/gtest.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "translation.hpp"

namespace spile::test {
namespace {

using Tags = std::vector<std::string>;

/// Whether the parts appear in this order.
testing::AssertionResult has(const std::string& text, const std::vector<std::string>& parts) {
  size_t at = 0;
  for (const std::string& part : parts) {
    at = text.find(part, at);
    if (at == std::string::npos) return testing::AssertionFailure() << "no '" << part << "' in its place in:\n" << text;
  }
  return testing::AssertionSuccess();
}

TEST(SemaTest, InfersTypesThroughCallsAndArrays) {
  const Translation result = translate(
      "global a, s function id(x) { return x } probe begin { a[id(pp()), 1] = pn(); s[1] <<< 2; foreach ([k, n] in a) "
      "print(k) }");
  EXPECT_TRUE(has(result.ir, {"a:string [string, long]", "s:aggregate [long]", ":string(x:string)"}));
}

TEST(SemaTest, AMismatchShowsBothUses) {
  const Translation result = translate("probe begin {\n x = 1\n x = \"one\"\n print(x) }");
  EXPECT_EQ(result.errors, Tags{"type-mismatch"});
  EXPECT_TRUE(
      has(result.messages, {"a long is needed here, but this is a string", "t.stp:3:6", "t.stp:2:6", "sprint(n)"}));
}

TEST(SemaTest, ReportsIndependentErrorsTogether) {
  EXPECT_EQ(
      translate(
          "global g probe nowhere {} probe begin { nothing(); t[1] = 2; g[1] = g[1, 2]; break; print(1 + pp(), $x) }")
          .errors,
      (Tags{"unknown-probe-point", "unknown-function", "array-not-global", "inconsistent-arity", "jump-outside-loop",
            "unknown-variable", "type-mismatch"}));
}

TEST(SemaTest, SuggestsNearNames) {
  EXPECT_TRUE(has(translate("probe begin { print(strlne(\"\")) }").messages, {"did you mean 'strlen'"}));
  EXPECT_TRUE(has(translate("probe begin { pritnf(\"\") }").messages, {"did you mean 'printf'"}));
  EXPECT_TRUE(has(translate("probe timer.msc(1) {}").messages, {"did you mean", "'timer.msec(long)'"}));
  EXPECT_TRUE(has(translate("probe timer.ms(\"1\") {}").messages, {"timer.ms(long)"}));
  EXPECT_TRUE(has(translate("probe onshot {}").messages, {"did you mean 'oneshot'"}));
  EXPECT_TRUE(has(translate("global total = 1 probe begin { print(total, totl) }").messages,
                  {"'totl'", "did you mean 'total'"}));
}

TEST(SemaTest, RemovesWhatIsUnusedAndSaysSo) {
  const Translation result =
      translate("global idle function spare() { return 1 } probe begin { a = strlen(pp()); b = a; c = exit() }");
  EXPECT_EQ(result.warnings, (Tags{"unused-variable", "unused-variable", "unused-function", "unused-variable"}));
  EXPECT_EQ(result.ir, "# globals\n# functions\n# probes\nbegin {\n  exit()\n}\n");
}

TEST(SemaTest, AnUnresolvedVariableMattersOnlyIfItIsUsed) {
  const std::string alias = "probe p = begin { good = 1; bad = $missing->member } ";
  EXPECT_EQ(translate(alias + "probe p { print(good, @defined($no) ? $no : 2) }").messages, "");
  EXPECT_EQ(translate(alias + "probe p { print(bad) }").errors, Tags{"unknown-variable"});
}

TEST(SemaTest, SeesAnArrayChangedTwoCallsInsideItsForeach) {
  const Translation result =
      translate("global a function g() { a[1] = 1 }\nfunction f() { g() }\nprobe begin { foreach (k in a) f() }");
  EXPECT_EQ(result.errors, Tags{"changed-in-foreach"});
  EXPECT_TRUE(has(result.messages, {"t.stp:1:25", "t.stp:3:29"}));
}

TEST(SemaTest, RefusesByNameWhatNeedsAKernel) {
  const Translation result = translate("probe begin { print(kernel_long(1)) } probe kernel.function(\"f\") {}");
  EXPECT_EQ(result.errors, (Tags{"needs-kernel", "needs-kernel"}));
  EXPECT_TRUE(has(result.messages, {"kernel.function(\"f\") needs a kernel", "'kernel_long' needs a kernel"}));
}

TEST(SemaTest, RefusesWhatHasNoValueOrIsOutOfRange) {
  EXPECT_EQ(translate("function f() {} probe begin { print(f()) }").errors, Tags{"type-mismatch"});
  EXPECT_EQ(translate("probe timer.us(99), timer.ms(5).randomize(6), timer.hz(0) {}").errors, Tags(3, "bad-timer"));
  EXPECT_EQ(translate("probe begin { print(never_set) }").errors, Tags{"unresolved-type"});
  EXPECT_EQ(translate("probe begin { foreach (v = i in argv) print(i, v) }").errors, Tags{});
  EXPECT_EQ(translate("probe begin if (pid()) {}").errors, Tags{"bad-condition"});
  EXPECT_EQ(translate("probe begin { printf(\"%f\", 1) }").errors, Tags{"bad-format"});
  EXPECT_EQ(translate("global s probe begin { print(@hist_linear(s, 0, 9, 0)) }").errors, Tags{"bad-histogram"});
  EXPECT_EQ(translate("global a probe begin { a[1, 2, 3, 4, 5, 6, 7, 8, 9, 10] = 1 }").errors, Tags{"too-many-keys"});
}

class TapsetTest : public testing::Test {
 protected:
  void add(const std::string& name, const std::string& text) const { write_file(folder.path() + "/" + name, text); }
  Translation run(const std::string& script) const { return translate(script, {.include_path = {folder.path()}}); }

  TemporaryDirectory folder;
};

TEST_F(TapsetTest, AnErrorInATapsetLeadsBackToTheUsersLine) {
  add("m.stpm", "@define broken %( missing() %)");
  add("a.stp", "function inner() { return @broken }\nprobe low = begin { v = inner() }\nprobe high = low {}");
  EXPECT_TRUE(has(run("\n\nprobe high { print(v) }").messages,
                  {"no function 'missing'", "m.stpm:1:19", "expansion of @broken", "a.stp:1:27",
                   "in 'inner', called here", "a.stp:2:25", "alias 'low'", "a.stp:3:14", "alias 'high'", "t.stp:3:7"}));
}

TEST_F(TapsetTest, UsingAFileBringsInItsProbesAndNoOthers) {
  add("a.stp", "global counter probe begin(11) { counter = 1 }");
  add("b.stp", "function unused() {} probe begin(22) { print(1) }");
  const Translation result = run("probe end { print(counter) }");
  EXPECT_TRUE(contains(result.ir, "begin(11)"));
  EXPECT_FALSE(contains(result.ir, "begin(22)"));
}

TEST_F(TapsetTest, PrivateNamesStayInTheirFile) {
  add("a.stp", "private global n = \"s\" private function f() { return n } function g() { return f() }");
  EXPECT_EQ(run("global n = 1 probe begin { print(g(), n) }").messages, "");
  EXPECT_TRUE(has(run("probe begin { print(f()) }").messages, {"private to its file"}));
}

TEST_F(TapsetTest, TheIndexNoticesAnEdit) {
  add("a.stp", "function before() { return 1 }");
  EXPECT_EQ(run("probe begin { print(before()) }").errors, Tags{});
  add("a.stp", "function later() { return 2 }");
  EXPECT_EQ(run("probe begin { print(later(), before()) }").errors, Tags{"unknown-function"});
}

TEST_F(TapsetTest, ABrokenTapsetIsSkippedWithAWarningEveryTime) {
  add("bad.stp", "function f( {");
  for (int i = 0; i < 2; i++) {
    const Translation result = run("probe begin { exit() }");
    EXPECT_EQ(result.errors, Tags{});
    EXPECT_EQ(result.warnings, Tags{"tapset-skipped"});
  }
}

TEST(EmitTest, LocksOnlyWhatConcurrentHandlersChange) {
  const std::string code =
      translate(
          "global fixed, n probe begin { fixed = 1 } probe timer.s(1) { if (!fixed) next; n++ } probe end { print(n) }")
          .code;
  EXPECT_FALSE(contains(code, "lock0"));
  EXPECT_TRUE(has(code, {"{ &lock1, 1 }", "= g0_fixed;", "goto out;", "stp_lock_all(", "= g1_n;", "stp_unlock_all("}));
}

TEST(EmitTest, IncludesOneHeaderAndSharesEqualHandlers) {
  const std::string code = translate("probe timer.s(1), timer.s(2) { print(\"*/ \\\"\\n#include <x>\") }").code;
  EXPECT_EQ(code.find("\n#include"), code.rfind("\n#include"));
  EXPECT_TRUE(has(code, {".handler = handler0,", ".handler = handler0,"}));
  EXPECT_FALSE(contains(code, "handler1"));
}

}  // namespace
}  // namespace spile::test
