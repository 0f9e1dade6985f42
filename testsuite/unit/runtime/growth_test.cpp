// Arrays that grow, and tallies. The latter use real threads: an emulated guest never overlaps its CPUs.
#include <map>
#include <random>
#include <thread>

#include "platform.hpp"

namespace spile::test {
namespace {

// Not all that it defines is needed here.
#pragma GCC diagnostic ignored "-Wunused-function"
STP_DEFINE_LOOKUP(by_number, 1, 0)

constexpr size_t megabyte = size_t{1} << 20;

class GrowthTest : public RuntimeTest {
 protected:
  ~GrowthTest() override {
    stp_map_destroy(map);
    stp_supply_destroy();
  }

  void create(stp_value_kind kind = STP_LONG, stp_u32 key_count = 1, stp_u32 string_keys = 0, bool grows = true) {
    global = {.name = "table",
              .kind = kind,
              .key_count = key_count,
              .string_keys = string_keys,
              .capacity = grows ? 2048U : 5000U,
              .grows = grows,
              .is_sorted = 1};
    stp_supply_create();
    map = stp_map_create(&global);
  }

  stp_s64* insert(stp_s64 number) {
    const stp_value key{number};
    return static_cast<stp_s64*>(stp_map_insert(c, map, &key));
  }

  stp_s64 fill_until_refused() {
    auto count = static_cast<stp_s64>(stp_map_count(map));
    while (insert(count)) count++;
    return count;
  }

  stp_global global{};
  stp_map* map = nullptr;
};

TEST_F(GrowthTest, KeepsKeysOfEveryLengthThroughGrowthRemovalAndClearing) {
  create(STP_LONG, 3, 5);
  std::mt19937 random(3);
  for (int round = 0; round < 2; round++) {
    std::map<std::tuple<std::string, stp_s64, std::string>, stp_s64> model;
    for (stp_s64 step = 1; step <= 30'000; step++) {
      String first(std::string(random() % (string_limit + 1), 'a'));
      String last(std::string(random() % 9 * 7, 'b'));
      const std::array<stp_value, 3> keys{
          {{.string = first.get()}, {static_cast<stp_s64>(random() % 50)}, {.string = last.get()}}};
      const std::tuple name{first.text(), keys[1].number, last.text()};
      if (random() % 4 == 0) {
        stp_map_remove(map, stp_map_find(map, keys.data()));
        model.erase(name);
        continue;
      }
      auto* value = static_cast<stp_s64*>(stp_map_insert(c, map, keys.data()));
      ASSERT_EQ(std::exchange(*value, step), std::exchange(model[name], step));
    }
    ASSERT_EQ(stp_map_count(map), model.size());
    stp_cursor cursor{map, nullptr, 0, STP_BY_VALUE, false, STP_COUNT, 0, STP_NO_LIMIT};
    stp_s64 previous = 0;
    while (const auto* value = static_cast<const stp_s64*>(stp_cursor_next(c, &cursor))) {
      ASSERT_LT(std::exchange(previous, *value), *value);
      ASSERT_EQ(*value, model.at({stp_cursor_key(&cursor, 0).string->text, stp_cursor_key(&cursor, 1).number,
                                  stp_cursor_key(&cursor, 2).string->text}));
    }
    EXPECT_EQ(cursor.visited, model.size() + 1);
    stp_map_clear(map);
  }
}

TEST_F(GrowthTest, KeepsStringValuesOfEveryLengthInArraysOfBothKinds) {
  for (const bool grows : {true, false}) {
    stp_map_destroy(map);
    stp_supply_destroy();
    create(STP_STRING, 1, 1, grows);
    std::mt19937 random(4);
    std::map<std::string, std::string> model;
    for (int step = 0; step < 60'000; step++) {
      const size_t number = random() % 5000;
      String name(std::to_string(number) + std::string(number % 50, '-'));
      String text(std::string(random() % (random() % 4 == 0 ? string_limit : 8), static_cast<char>('a' + step % 26)));
      const stp_value key{.string = name.get()};
      void* value = stp_map_insert(c, map, &key);
      ASSERT_NE(value, nullptr);
      std::string& expected = model[name.text()];
      ASSERT_EQ(stp_element_string(value)->text, expected);
      switch (random() % 4) {
        case 0:
          stp_map_set_string(c, map, value, text.get());
          expected = text.text();
          break;
        case 1:
          stp_map_append_string(c, map, value, text.get());
          expected = (expected + text.text()).substr(0, string_limit);
          break;
        case 2:
          stp_map_append_string(c, map, value, stp_element_string(value));
          expected = (expected + expected).substr(0, string_limit);
          break;
        default: stp_map_remove(map, value); expected.clear();
      }
    }
  }
}

TEST_F(GrowthTest, KeptStringsAreWholeUntilTheirPlaceIsTakenOver) {
  struct Call {
    std::array<stp_u64, 1 + STP_STRING_WORDS(usual_string_limit)> words;
    stp_kept_string* kept() { return reinterpret_cast<stp_kept_string*>(words.data()); }
  };
  const auto text_of = [](size_t call) { return std::to_string(call) + std::string(40, 'x'); };
  ASSERT_TRUE(stp_kept_strings_create());
  std::vector<Call> calls(300);
  for (size_t i = 0; i < calls.size(); i++) stp_keep_string(calls[i].kept(), String(text_of(i)).get());
  stp_session.cut_strings = 0;
  size_t whole = 0;
  for (size_t i = 0; i < calls.size(); i++) {
    String taken;
    stp_take_kept_string(calls[i].kept(), taken.get());
    whole += taken.text() == text_of(i) ? 1 : 0;
    EXPECT_TRUE(taken.text().starts_with(text_of(i).substr(0, usual_string_limit)));
  }
  EXPECT_EQ(whole, 256);
  EXPECT_EQ(stp_session.cut_strings, calls.size() - whole);
  stp_kept_strings_destroy();
}

TEST_F(GrowthTest, ChainsStayShortForKeysWithAPattern) {
  create();
  for (const int shift : {0, 6, 12, 32, 47}) {
    stp_map_clear(map);
    for (stp_s64 i = 0; i < 50'000; i++) insert(i << shift);
    const stp_table* table = stp_table_of(map);
    size_t longest = 0;
    for (stp_u32 i = 0; i < table->bucket_count; i++) {
      size_t length = 0;
      for (const stp_element* element = *stp_bucket_at(table, i); element; element = element->chain) length++;
      longest = std::max(longest, length);
    }
    EXPECT_LT(longest, 25) << shift;
  }
}

TEST_F(GrowthTest, AFixedSizeIsExact) {
  create(STP_LONG, 1, 0, false);
  EXPECT_EQ(fill_until_refused(), 5000);
}

TEST_F(GrowthTest, StopsAtTheBudgetAndReusesItAfterClearing) {
  machine.free_memory = 8 * megabyte;
  create();
  const stp_s64 count = fill_until_refused();
  EXPECT_NE(take_error().find("the budget of 2048 kB is spent"), std::string::npos);
  EXPECT_GT(count, 20'000);
  EXPECT_LT(count, 2048 + 2 * megabyte / 80);
  stp_map_clear(map);
  EXPECT_EQ(fill_until_refused(), count);
}

TEST_F(GrowthTest, ABurstThatOutrunsTheRefillAbandonsOnlyThatHit) {
  machine.may_sleep = false;
  create();
  stp_supply_refill();
  const stp_s64 count = fill_until_refused();
  EXPECT_GT(count, 20'000);
  EXPECT_EQ(std::exchange(c->last_error, nullptr), stp_aborted);
  EXPECT_EQ(std::exchange(stp_session.hits_without_memory, 0), 1);
  EXPECT_TRUE(machine.refill_is_requested);
  stp_supply_refill();
  EXPECT_GT(fill_until_refused(), 2 * count);
}

TEST_F(GrowthTest, SortsNoMoreThanTheActionsLeftCanVisit) {
  create();
  for (stp_s64 i = 0; i < 5000; i++) *insert(i) = i * 7 % 5000;
  c->actions_left = 3;
  c->actions_held_back = 0;
  stp_cursor cursor{map, nullptr, 0, STP_BY_VALUE, true, STP_COUNT, 0, STP_NO_LIMIT};
  // The fourth turn is the one that runs out of actions.
  for (stp_s64 turn = 1; turn <= 4; turn++) EXPECT_EQ(*static_cast<stp_s64*>(stp_cursor_next(c, &cursor)), 5000 - turn);
  EXPECT_EQ(stp_cursor_next(c, &cursor), nullptr);
}

TEST_F(GrowthTest, SlicesAndSortsStopWhenTheBudgetIsSpent) {
  constexpr stp_s64 elements = 200'000;
  create();
  for (stp_s64 i = 0; i < elements; i++) *insert(i) = i;
  const stp_value absent{.number = -1};
  start_hit();
  int scans = 0;
  while (!c->last_error && scans++ < 1000) EXPECT_FALSE(stp_slice_exists(c, map, &absent, 0));
  EXPECT_LE(scans, stp_script.limits.actions * STP_WORK_PER_ACTION / (elements * STP_COST_OF_ELEMENT) + 1);
  EXPECT_FALSE(stp_catch(c, nullptr));
  EXPECT_NE(take_error().find("MAXACTION exceeded"), std::string::npos);

  // In this order each element displaces the worst that the sort has kept.
  start_hit();
  stp_cursor cursor{map, nullptr, 0, STP_BY_VALUE, true, STP_COUNT, 0, STP_NO_LIMIT};
  EXPECT_EQ(stp_cursor_next(c, &cursor), nullptr);
  EXPECT_NE(take_error().find("MAXACTION exceeded"), std::string::npos);
  // Each slice is a chance to time the hit, and for a begin or end probe to yield the CPU.
  EXPECT_GT(machine.slices, 100);
}

TEST_F(GrowthTest, TwoThreadsTallyInAnArrayWhileAThirdRefillsIt) {
  constexpr stp_s64 keys = 40'000;
  constexpr stp_s64 passes = 3;
  machine.may_sleep = false;
  create(STP_AGGREGATE);
  std::atomic<bool> is_over = false;
  std::thread worker([&] {
    for (; !is_over; std::this_thread::yield()) {
      if (machine.refill_is_requested.exchange(false)) stp_supply_refill();
    }
  });
  on_two_cpus([&](stp_context* own) {
    for (stp_s64 i = 0; i < passes * keys; i++) {
      const stp_value key{i / passes};
      void* value = nullptr;
      while (!(value = by_number_insert_together(own, map, &key))) std::this_thread::yield();
      stp_tally_sample(own, value, &global, own->cpu);
    }
  });
  is_over = true;
  worker.join();
  ASSERT_EQ(stp_map_count(map), keys);
  for (stp_value key{0}; key.number < keys; key.number++) {
    const auto* samples = static_cast<const stp_aggregate*>(by_number_find(map, &key));
    ASSERT_EQ(std::tuple(samples->count, samples->sum, samples->min, samples->max),
              std::tuple(2 * passes, passes, 0, 1));
  }
}

TEST(TallyTest, GatheringSeesEachHandlerWholeOrNotAtAll) {
  constexpr stp_s64 rounds = 200'000;
  std::array<stp_s64, STP_AGGREGATE_WORDS> memory{};
  tallied_samples = reinterpret_cast<stp_aggregate*>(memory.data());
  tallied_number = 0;
  std::atomic<int> torn = 0;
  on_two_cpus([&](stp_context* c) {
    const stp_lock_use own{STP_OWN_TALLY_LOCK, true};
    for (stp_s64 i = 1; i <= rounds && stp_lock_all(c, &own, 1); i++) {
      ++*STP_SHARE(c, stp_s64, tallies.data());
      stp_add_sample(STP_SHARE(c, stp_aggregate, &tallies[1]), &tallies[1], c->cpu != 0 ? i : -i);
      stp_unlock_all(c, &own, 1);
      if (i % 100 != 0 || !stp_gather(c, nullptr, 0)) continue;
      if (tallied_number != tallied_samples->count || tallied_number < i) torn++;
      stp_finish_gathering();
    }
  });
  EXPECT_EQ(torn, 0);
  EXPECT_EQ(tallied_number, 2 * rounds);
  EXPECT_EQ(std::tuple(tallied_samples->sum, tallied_samples->min, tallied_samples->max),
            std::tuple(0, -rounds, rounds));
}

}  // namespace
}  // namespace spile::test
