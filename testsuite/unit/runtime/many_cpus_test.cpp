// Stripes and the caches of shares, against plain models.
#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "platform.hpp"

namespace spile::test {
namespace {

#pragma GCC diagnostic ignored "-Wunused-function"
STP_DEFINE_LOOKUP(by_number, 1, 0)

class StripeTest : public RuntimeTest {
 protected:
  StripeTest() {
    stp_supply_create();
    map = stp_map_create(&array);
    stp_stripes_destroy();
    stp_stripes_provide_for(2);
  }
  ~StripeTest() override {
    stp_map_destroy(map);
    stp_supply_destroy();
  }

  /// Threads that all fall on one stripe.
  static stp_s64 colliding(stp_u64 n, stp_s64 stripe) {
    return static_cast<stp_s64>(n * (stp_stripes.mask + 1)) + stripe;
  }

  using Model = std::map<std::pair<stp_s64, stp_s64>, stp_s64>;

  /// Reads an element, and then perhaps adds to it or deletes it. False if the model disagrees.
  bool step(stp_context* own, Model& model, stp_s64 thread, std::mt19937& random) {
    const std::array<stp_value, 2> keys{{{static_cast<stp_s64>(random() % 3)}, {thread}}};
    const std::pair key{keys[0].number, thread};
    const auto* found = static_cast<stp_s64*>(stp_striped_find(&array, keys.data()));
    const bool agrees = found ? model.contains(key) && model[key] == *found : !model.contains(key);
    if (random() % 2 == 0) {
      *static_cast<stp_s64*>(stp_striped_insert(own, &array, keys.data())) += thread + 1;
      model[key] += thread + 1;
    } else if (random() % 2 == 0) {
      stp_striped_remove(&array, keys.data());
      model.erase(key);
    }
    return agrees;
  }

  size_t count() const { return stp_map_count(map) + stp_count_in_slots(&array); }

  stp_map* map = nullptr;
  stp_global array{
      .name = "t", .storage = &map, .key_count = 2, .capacity = 2048, .slot_offset = STP_LOCK_BYTES, .thread_key = 1};
};

TEST_F(StripeTest, AgreesWithAModelThroughCollisionsAndClearing) {
  std::mt19937 random(1);
  Model model;
  for (int i = 1; i <= 50'000; i++) {
    const stp_u64 n = random() % 5;
    ASSERT_TRUE(step(c, model, colliding(n, static_cast<stp_s64>(random() % 3) - 1), random)) << i;
    if (i % 500 != 0) continue;
    ASSERT_EQ(count(), model.size());
    stp_map_clear(map);
    model.clear();
  }
}

TEST_F(StripeTest, TwoCpusShareStripesAndTheOverflow) {
  std::atomic<int> wrong = 0;
  std::atomic<size_t> elements = 0;
  on_two_cpus([&](stp_context* own) {
    const stp_lock_use use{STP_OWN_STRIPE_LOCK, true};
    std::mt19937 random(own->cpu);
    Model model;
    for (int i = 0; i < 50'000; i++) {
      const stp_u64 n = random() % 3 * 2 + own->cpu;
      const stp_s64 thread = colliding(n, static_cast<stp_s64>(random() % 4));
      stp_choose_stripe(own, thread);
      if (!stp_lock_all(own, &use, 1) || !step(own, model, thread, random)) wrong++;
      stp_unlock_all(own, &use, 1);
    }
    elements += model.size();
  });
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(count(), elements);
}

TEST_F(StripeTest, AThreadTakesTheSlotFromOneThatHasGone) {
  const std::array<stp_value, 2> gone{{{0}, {colliding(0, 7)}}};
  const std::array<stp_value, 2> living{{{0}, {colliding(1, 7)}}};
  *static_cast<stp_s64*>(stp_striped_insert(c, &array, gone.data())) = 5;
  stp_striped_insert(c, &array, living.data());
  stp_striped_remove(&array, living.data());
  EXPECT_TRUE(stp_slot_speaks_for(stp_slot_for(&array, living.data()), &array, living.data()));
  EXPECT_EQ(*static_cast<stp_s64*>(stp_striped_find(&array, gone.data())), 5);
}

TEST_F(StripeTest, AFullOverflowLosesNothing) {
  std::array<stp_value, 2> keys{};
  for (stp_s64* value; (value = static_cast<stp_s64*>(stp_striped_insert(c, &array, keys.data()))); keys[0].number++)
    *value = keys[0].number;
  EXPECT_NE(take_error(), "");
  EXPECT_EQ(stp_striped_find(&array, keys.data()), nullptr);
  while (keys[0].number-- > 0)
    ASSERT_EQ(*static_cast<stp_s64*>(stp_striped_insert(c, &array, keys.data())), keys[0].number);
}

class ShareCacheTest : public RuntimeTest {
 protected:
  ShareCacheTest() {
    stp_supply_create();
    tallied_counts = stp_map_create(counts);
    tallied_latencies = stp_map_create(latencies);
  }
  ~ShareCacheTest() override {
    stp_map_destroy(tallied_counts);
    stp_map_destroy(tallied_latencies);
    stp_supply_destroy();
  }

  void count(stp_context* own, stp_value key, stp_s64 amount) {
    stp_tally_number(own, by_number_insert_together(own, tallied_counts, &key), counts, amount);
  }
  void sample(stp_context* own, stp_value key, stp_s64 latency) {
    void* value = by_number_insert_together(own, tallied_latencies, &key);
    if (stp_tally_for_percentiles(own, value, latencies, latency)) stp_tally_sample(own, value, latencies, latency);
  }
  static stp_s64 count_of(stp_value key) { return *static_cast<stp_s64*>(by_number_find(tallied_counts, &key)); }
  static stp_aggregate* samples_of(stp_value key) {
    return static_cast<stp_aggregate*>(by_number_find(tallied_latencies, &key));
  }

  const stp_global* counts = &tallies[2];
  const stp_global* latencies = &tallies[3];
};

TEST_F(ShareCacheTest, NothingIsLostToEvictionOrGathering) {
  std::array<std::map<stp_s64, std::vector<stp_s64>>, 2> given;
  on_two_cpus([&](stp_context* own) {
    const stp_lock_use use{STP_OWN_TALLY_LOCK, true};
    std::mt19937 random(own->cpu);
    for (int i = 1; i <= 2000; i++) {
      // In runs, some of them long enough to evict. Percentiles below 128 are exact.
      const auto key = static_cast<stp_s64>(random() % 600);
      for (auto run = random() % 40; run > 0 && stp_lock_all(own, &use, 1); run--) {
        const auto latency = static_cast<stp_s64>(random() % 250) - 125;
        count(own, {key}, latency);
        sample(own, {key}, latency);
        stp_unlock_all(own, &use, 1);
        given.at(own->cpu)[key].push_back(latency);
      }
      if (i % 700 == 0 && stp_gather(own, nullptr, 0)) stp_finish_gathering();
    }
  });
  for (auto& [key, more] : given[1]) given[0][key].insert(given[0][key].end(), more.begin(), more.end());
  for (auto& [key, all] : given[0]) {
    std::ranges::sort(all);
    const stp_s64 sum = std::accumulate(all.begin(), all.end(), stp_s64{0});
    const stp_aggregate* samples = samples_of({key});
    ASSERT_EQ(count_of({key}), sum);
    ASSERT_EQ(std::tuple(samples->count, samples->sum, samples->min, samples->max),
              std::tuple(std::ssize(all), sum, all.front(), all.back()));
    ASSERT_EQ(stp_percentile(c, samples, latencies, STP_MILLION / 2), all[(all.size() - 1) / 2]);
  }
}

TEST_F(ShareCacheTest, ACachedCountOfAPercentileCarries) {
  stp_share_caches_prepare();
  for (int i = 0; i < 100'000; i++) sample(c, {0}, i < 70'000 ? 1 : 2);
  EXPECT_EQ(samples_of({0})->count, 0);
  stp_move_shares();
  EXPECT_EQ(stp_percentile(c, samples_of({0}), latencies, 700'000), 1);
  EXPECT_EQ(stp_percentile(c, samples_of({0}), latencies, 700'001), 2);
}

TEST_F(ShareCacheTest, Gathering256CpusLeavesMostOfTheBudget) {
  constexpr stp_s64 cpus = 256;
  std::vector<stp_context*> contexts{c};
  for (int cpu = 1; cpu < cpus; cpu++) contexts.push_back(stp_context_create(cpu));
  EXPECT_EQ(stp_stripes.mask + 1, 64 * cpus);
  stp_share_caches_prepare();
  for (stp_context* own : contexts) {
    for (stp_s64 key = 0; key < STP_MOST_CACHED_SHARES; key++) count(own, {key}, 1);
  }
  EXPECT_EQ(count_of({0}), 0);
  start_hit();
  ASSERT_TRUE(stp_gather(c, nullptr, 0));
  stp_finish_gathering();
  EXPECT_FALSE(stp_has_spent_share(c, 3));
  for (stp_s64 key = 0; key < STP_MOST_CACHED_SHARES; key++) ASSERT_EQ(count_of({key}), cpus);
  for (int cpu = 1; cpu < cpus; cpu++) stp_context_destroy(contexts[cpu]);
}

}  // namespace
}  // namespace spile::test
