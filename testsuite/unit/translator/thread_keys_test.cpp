// Which arrays are kept in stripes.
#include <gtest/gtest.h>

#include "base/text.hpp"
#include "translation.hpp"

namespace spile::test {
namespace {

/// Of a script with this frequent handler, and an end probe that reads the array.
bool is_striped(const std::string& handler, const std::string& rest = "global t", const std::string& keys = "1") {
  const Translation result =
      translate(rest + " probe timer.us(500) { " + handler + " } probe end { print(t[" + keys + "]) }");
  EXPECT_NE(result.code, "") << result.messages;
  return contains(result.code, ".slot_offset");
}

TEST(ThreadKeysTest, FollowsTidThroughLocalsAndParameters) {
  EXPECT_TRUE(is_striped("t[tid()] = 1; if (tid() in t) delete t[tid()]"));
  EXPECT_TRUE(is_striped("a = tid(); b = a; if (pid()) t[b] = t[a] + 1"));
  EXPECT_TRUE(is_striped("t[pid(), tid()] = 1", "global t", "1, 2"));
  EXPECT_TRUE(is_striped("f(tid())", "global t function f(a) { g(1, a) } function g(v, a) { t[a] = v }"));
  EXPECT_TRUE(is_striped("f(tid())", "global t function f(a) { t[a] = 1 } probe timer.s(1) { f(7); delete t }"));
}

TEST(ThreadKeysTest, RefusesAKeyThatMayBeAnotherThreads) {
  for (const char* handler : {"t[tid()] = t[pid()] + 1", "t[tid() + 1] = 1", "if (pid()) a = tid(); t[a] = 1",
                              "t[a] = 1; a = tid(); t[a] = 2", "a = tid(); a++; t[a] = 1",
                              "a = tid(); while (pid()) { t[a] = 1; a = 2 }", "pid() && (a = tid()); t[a] = 1",
                              "try { print(1 / pid()); a = tid() } catch { } t[a] = 1", "t[tid()] = 1; delete t"})
    EXPECT_FALSE(is_striped(handler)) << handler;
  EXPECT_FALSE(is_striped("t[tid(), 1] = t[1, tid()] + 1", "global t", "1, 2"));
  EXPECT_FALSE(is_striped("f(tid()); f(1)", "global t function f(a) { t[a] = 1 }"));
  EXPECT_FALSE(is_striped("f(tid())", "global t function f(a) { t[a] = 1; if (a) f(a - 1) }"));
  EXPECT_FALSE(is_striped("f(tid())", "global t function f(a) { a /= 2; t[a] = 1 }"));
}

TEST(ThreadKeysTest, RefusesAnArrayThatIsBoundedOrListed) {
  for (const char* rest : {"global t[10]", "global t%", "global t probe end { foreach (k in t) print(k) }",
                           "global t probe end { delete t[*] }"})
    EXPECT_FALSE(is_striped("t[tid()] = 1", rest)) << rest;
  EXPECT_FALSE(is_striped("t[tid()] = \"text\""));
}

}  // namespace
}  // namespace spile::test
