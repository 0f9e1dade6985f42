#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"
#include "driver/large_stack.hpp"
#include "syntax/limits.hpp"
#include "translation.hpp"

namespace spile::test {
namespace {

using Tags = std::vector<std::string>;

Translation parse(const std::string& script, const std::vector<std::string>& arguments = {}) {
  return translate(script, {.last_pass = 1, .arguments = arguments, .uses_standard_tapsets = false});
}

/// The statements of a handler, on one line.
std::string statements(const std::string& body, const std::string& before = "",
                       const std::vector<std::string>& arguments = {}) {
  const Translation result = parse(before + " probe begin { " + body + " }", arguments);
  if (!result.errors.empty()) return result.messages;
  const std::vector<std::string> words = split(result.printed, " \n");
  return join({words.begin() + 3, words.end() - 1}, " ");
}

std::string repeat(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; i++) result += text;
  return result;
}

TEST(SyntaxTest, OperatorsBindByLevel) {
  EXPECT_EQ(statements("a = b ? c : d || e && f | g ^ h & i in j"),
            "a = b ? c : (d || (e && (f | (g ^ (h & ([i] in j))))));");
  EXPECT_EQ(statements("a == b < c << d . e + f * -g++"), "(a == b) < (c << (d . (e + (f * (-(g++))))));");
  EXPECT_EQ(statements("&$a->b[1]->next$$"), "&($a->b[1]->next$$);");
}

TEST(SyntaxTest, ParsingIsGreedy) {
  EXPECT_EQ(statements("a\n(b)\n-c\nd\n[e]\n++\nf"), "a(b) - c; d[e]++; f;");
  EXPECT_EQ(statements("if (a) if (b) c; else d"), "if (a) if (b) c; else d;");
  EXPECT_EQ(parse("probe begin { if (a) { b }; else c }").errors, Tags{"syntax"});
}

TEST(SyntaxTest, ProbePointsJoinPiecesAndExpandBraces) {
  EXPECT_EQ(parse("probe sys**open, a.{b,c.{next,if}!}.d {}").errors, Tags{"syntax"});
  EXPECT_EQ(parse("probe sys**open, {a,b}.{c(-1),*9p.return!}? if (x) {}").printed,
            "probe sys**open, a.c(-1)? if (x), a.*9p.return! if (x), b.c(-1)? if (x), b.*9p.return! if (x) {}\n");
  EXPECT_EQ(parse("probe sys * {}").errors, Tags{"syntax"});
}

TEST(SyntaxTest, MacrosAndConditionalsIgnoreTheGrammar) {
  EXPECT_EQ(statements("@open 1, @close", "@define open %( f( %) @define close %( 2) %)"), "f(1, 2);");
  EXPECT_EQ(statements("@f() + @g()", "@define f %( call %) @define g() %( 1 %)"), "call() + 1;");
  EXPECT_EQ(statements("@n", "%( kernel_v < \"6.10\" %? @define n %( 1 %) %: @define n %( $7 %) %)"), "1;");
  EXPECT_EQ(statements("$1 * 2; @1", "", {"a + \"\\\\\""}), R"(a + ("\\" * 2); "a + \"\\\\\"";)");
}

TEST(SyntaxTest, ReadsScriptsAsPeopleSaveThem) {
  const std::string expected = parse("probe begin {\n print(\"\xc3\xa9\") # x\n}\n").printed;
  EXPECT_EQ(parse("\xef\xbb\xbfprobe begin {\r\n print(\"\xc3\xa9\") # \xe9 in Latin-1\r\n}").printed, expected);
  EXPECT_EQ(parse("probe begin {\r print(\"\xc3\xa9\") # x\r}").printed, expected);
  EXPECT_EQ(parse(std::string("\xff\xfep\0r\0", 6)).errors, Tags{"bad-encoding"});
  EXPECT_EQ(parse("probe begin { print(\xe2\x80\x9cx\xe2\x80\x9d) }").errors, Tags{"stray-character"});
}

TEST(SyntaxTest, AnErrorShowsItsLineAndACaret) {
  EXPECT_EQ(parse("# one\nprobe begin {\t\"\xc3\xa9\" + }").messages,
            "error: expected an expression, found '}' [syntax]\n"
            "        at: t.stp:2:21\n"
            "    source: probe begin { \"\xc3\xa9\" + }\n"
            "                                ^\n");
}

TEST(SyntaxTest, EachBadDefinitionIsReported) {
  EXPECT_EQ(parse("probe a { x = } global 1 function f() { 09 } probe b { @nope } probe c {}").errors,
            (Tags{"syntax", "syntax", "bad-number", "unknown-macro"}));
}

TEST(SyntaxTest, WhatIsPastALimitIsRefused) {
  run_on_large_stack([] {
    const int many = 3 * syntax::max_nesting;
    for (const std::string& body :
         {repeat("(", many), repeat("{", many), repeat("!", many) + "1", "1" + repeat("+1", many),
          "$a" + repeat("->b", many), repeat("if (a) b else ", many), repeat("%( 1 == 1 %? ", many)}) {
      EXPECT_EQ(parse("probe begin { " + body + " }").errors, Tags{"nesting-limit"}) << body.substr(0, 20);
    }
    EXPECT_EQ(parse("@define a %( @a %) @a").errors, Tags{"expansion-limit"});
    EXPECT_EQ(parse("@define d(x) %( @x @x %)" + repeat("@d(", 40) + ";" + repeat(")", 40)).errors,
              Tags{"expansion-limit"});
    EXPECT_EQ(parse("probe a" + repeat(".{b,c}", 40) + " {}").errors, Tags{"expansion-limit"});
    EXPECT_EQ(parse(std::string(syntax::max_script_bytes + 1, ' ')).errors, Tags{"size-limit"});
  });
}

TEST(SyntaxTest, WhatIsWithinTheLimitsIsTranslated) {
  run_on_large_stack([] {
    const int many = syntax::max_nesting - 10;
    for (const std::string& body :
         {"print(" + repeat("(", many) + "a" + repeat(")", many) + ")", "print(a" + repeat("+a", many) + ")",
          repeat("if (a) print(1) else ", many) + ";"}) {
      EXPECT_EQ(translate("global a = 1 probe begin { " + body + " }").errors, Tags{}) << body.substr(0, 20);
    }
  });
}

/// Fills in the holes of random templates: E is an expression, U an operand and S a statement.
class ScriptMaker {
 public:
  std::string fill(const std::string& text, int depth) {
    static const std::vector<std::string> leaves{
        "a", "b$c", "$x", "$$y", "$z$", "7", "0xffffffffffffffff", R"("q\"\1\x80" "??/")", "f()", "%{ 1 %}"};
    static const std::vector<std::string> operands{"(E)",     "(- U)",     "(! U)",          "(& U)",    "(U ++)",
                                                   "(-- U)",  "a[E, E]",   "$p->in[E]",      "(E)->m$$", "(E) $",
                                                   "g(E, E)", "@count(E)", "@cast(E, \"t\")"};
    static const std::vector<std::string> expressions{
        "U",      "U + U * U", "U - U - U", "U . U >>> U", "U < U != U",  "U || U && U | U", "U = E",
        "U .= E", "U <<< E",   "U ? E : E", "U in a",      "[E, *] in a", "U !~ \"x\""};
    static const std::vector<std::string> statements{"E;",
                                                     "{ S S }",
                                                     "if (E) S",
                                                     "if (E) S else S",
                                                     "while (E) S",
                                                     "for (E; ; E) S",
                                                     "for (;;) break;",
                                                     "delete U;",
                                                     "next;",
                                                     "return E;",
                                                     "return;",
                                                     ";",
                                                     "try { S } catch (m) { S }",
                                                     "foreach (k- in a limit E) S",
                                                     "foreach (v+ = [j, k] in a[*, E]) S",
                                                     "foreach (k in a @sum-) S"};
    std::string result;
    for (const char character : text) {
      if (character == 'S') {
        result += depth > 0 ? fill(pick(statements), depth - 1) : "a;";
      } else if (character == 'E' || character == 'U') {
        result += depth > 0 ? fill(pick(character == 'E' ? expressions : operands), depth - 1) : pick(leaves);
      } else {
        result += character;
      }
    }
    return result;
  }

 private:
  const std::string& pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::mt19937 random_{6};
};

TEST(SyntaxTest, WhatIsPrintedParsesBackToTheSameTree) {
  ScriptMaker maker;
  for (int round = 0; round < 400; round++) {
    const std::string script = maker.fill(
        "private global t%[4], u = -1 function f:long(x:string):-2 { S S } probe p.q = r! if (E), s { E; }, { } probe "
        "v += w {}",
        1 + round % 5);
    const Translation first = parse(script);
    ASSERT_EQ(first.messages, "") << script;
    // The printer shows every grouping in parentheses, so equal text means equal trees.
    ASSERT_EQ(parse(first.printed).printed, first.printed) << script;
  }
}

}  // namespace
}  // namespace spile::test
