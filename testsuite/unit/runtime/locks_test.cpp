// With real threads: an emulated guest interleaves its CPUs, but never overlaps them.
#include <atomic>

#include "platform.hpp"

namespace spile::test {
namespace {

TEST(LockTest, WritersAreAtomicAndReadersSeeNoHalfWrite) {
  constexpr int rounds = 100'000;
  std::array<stp_lock, 2> locks{};
  const std::array<stp_lock_use, 2> writing{{{locks.data(), true}, {&locks[1], true}}};
  const std::array<stp_lock_use, 2> reading{{{locks.data(), false}, {&locks[1], false}}};
  volatile long first = 0;
  volatile long second = 0;
  std::atomic<int> torn = 0;
  std::atomic<int> refused = 0;

  const auto work = [&](stp_context* c) {
    for (int i = 0; i < 2 * rounds; i++) {
      const auto& uses = i % 2 == 0 ? writing : reading;
      if (!stp_lock_all(c, uses.data(), uses.size())) refused++;
      if (first != second) torn++;
      if (uses[0].exclusive) {
        first = first + 1;
        second = second + 1;
      }
      stp_unlock_all(c, uses.data(), uses.size());
    }
  };
  on_two_cpus(work);
  EXPECT_EQ(first + 0, 2 * rounds);
  EXPECT_EQ(torn, 0);
  EXPECT_EQ(refused, 0);
}

}  // namespace
}  // namespace spile::test
