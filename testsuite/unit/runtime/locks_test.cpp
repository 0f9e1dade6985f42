// With real threads: an emulated guest interleaves its CPUs, but never overlaps them.
#include <atomic>
#include <thread>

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

/// Returns how often the crowd got the lock while the loner, having joined the queue, waited for it.
int most_turns_lost(bool loner_writes) {
  constexpr int crowd_size = 8;
  stp_lock lock{};
  std::atomic<int> turns = 0;
  std::atomic<int> refused = 0;
  const auto take_turn = [&](bool writes, const std::function<void()>& inside) {
    stp_context* c = nullptr;  // Only a failure needs one.
    const stp_lock_use use{&lock, writes};
    if (!stp_lock_all(c, &use, 1)) refused++;
    inside();
    stp_unlock_all(c, &use, 1);
  };
  const auto wait_for_queue = [&](int length) {
    while (__atomic_load_n(&lock.queued, __ATOMIC_ACQUIRE) < length) std::this_thread::yield();
  };

  int lost = 0;
  std::vector<std::thread> threads;
  take_turn(true, [&] {
    threads.emplace_back(take_turn, loner_writes, [&] { lost = turns; });
    wait_for_queue(1);
    for (int i = 0; i < crowd_size; i++) threads.emplace_back(take_turn, !loner_writes, [&] { turns++; });
    wait_for_queue(1 + crowd_size);
  });
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(turns, crowd_size);
  EXPECT_EQ(refused, 0);
  return lost;
}

TEST(LockTest, AReaderIsNotOvertakenByLaterWriters) {
  EXPECT_EQ(most_turns_lost(false), 0);
}

TEST(LockTest, AWriterIsNotOvertakenByLaterReaders) {
  EXPECT_EQ(most_turns_lost(true), 0);
}

}  // namespace
}  // namespace spile::test
