// Arrays against a list that is kept in order of insertion.
#include <algorithm>
#include <random>

#include "platform.hpp"

namespace spile::test {
namespace {

struct Entry {
  stp_s64 number;
  std::string name;
  stp_s64 value;

  bool operator==(const Entry&) const = default;
};
using Entries = std::vector<Entry>;

class Keys {
 public:
  Keys(stp_s64 number, const std::string& name) : name_(name) {
    values_[0].number = number;
    values_[1].string = name_.get();
  }
  const stp_value* get() const { return values_.data(); }

 private:
  String name_;
  std::array<stp_value, 2> values_{};
};

class MapTest : public RuntimeTest {
 protected:
  ~MapTest() override { stp_map_destroy(map); }

  void create(stp_u32 capacity, bool wraps) {
    stp_map_destroy(map);
    global = {.name = "table",
              .kind = STP_LONG,
              .key_count = 2,
              .string_keys = 2,
              .capacity = capacity,
              .wraps = wraps,
              .is_sorted = 1};
    map = stp_map_create(&global);
    model.clear();
  }

  void store(const Entry& entry) {
    auto* value = static_cast<stp_s64*>(stp_map_insert(c, map, Keys(entry.number, entry.name).get()));
    const auto known =
        std::find_if(model.begin(), model.end(), [&](const Entry& other) { return in_slice(other, entry, 0); });
    const bool is_full = known == model.end() && model.size() == global.capacity;
    ASSERT_EQ(value == nullptr, is_full && !global.wraps);
    if (!value) {
      EXPECT_NE(take_error().find("Array overflow: 'table'"), std::string::npos);
      return;
    }
    EXPECT_EQ(*value, known == model.end() ? 0 : known->value);
    *value = entry.value;
    if (known != model.end()) {
      *known = entry;
      return;
    }
    if (is_full) model.erase(model.begin());
    model.push_back(entry);
  }

  static bool in_slice(const Entry& entry, const Entry& slice, stp_u32 wildcards) {
    return ((wildcards & 1) != 0 || entry.number == slice.number) && ((wildcards & 2) != 0 || entry.name == slice.name);
  }

  bool advance(stp_cursor& cursor, Entries& seen) {
    const auto* value = static_cast<const stp_s64*>(stp_cursor_next(c, &cursor));
    if (value) seen.push_back({stp_cursor_key(&cursor, 0).number, stp_cursor_key(&cursor, 1).string->text, *value});
    return value != nullptr;
  }

  Entries expected(const stp_cursor& cursor, const Entry& slice) const {
    Entries entries;
    std::copy_if(model.begin(), model.end(), std::back_inserter(entries),
                 [&](const Entry& entry) { return in_slice(entry, slice, cursor.wildcards); });
    const auto is_less = [&](const Entry& left, const Entry& right) {
      if (cursor.column == STP_BY_VALUE) return left.value < right.value;
      return cursor.column == 1 ? left.number < right.number : left.name < right.name;
    };
    if (cursor.column != STP_UNSORTED) {
      std::stable_sort(entries.begin(), entries.end(), [&](const Entry& left, const Entry& right) {
        return cursor.descending ? is_less(right, left) : is_less(left, right);
      });
    }
    entries.resize(std::clamp<stp_s64>(cursor.limit, 0, static_cast<stp_s64>(entries.size())));
    return entries;
  }

  stp_global global{};
  stp_map* map = nullptr;
  Entries model;
};

TEST_F(MapTest, BehavesAsItsModel) {
  std::mt19937 random(1);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int round = 0; round < 60; round++) {
    create(1 + below(40), round % 2 == 0);
    for (int step = 0; step < 400; step++) {
      const Entry entry{(below(9) - 4) * (stp_s64{1} << 40), std::string(below(6) * 4, round % 3 != 0 ? 'a' : '\xe9'),
                        below(7) - 3};
      const Keys keys(entry.number, entry.name);
      const auto wildcards = static_cast<stp_u32>(below(3) == 0 ? below(4) : 0);
      const auto is_named = [&](const Entry& other) { return in_slice(other, entry, wildcards); };
      const bool exists =
          wildcards != 0 ? stp_slice_exists(c, map, keys.get(), wildcards) : stp_map_find(map, keys.get()) != nullptr;
      ASSERT_EQ(exists, std::any_of(model.begin(), model.end(), is_named));
      const int action = below(100);
      if (action < 70) {
        store(entry);
      } else if (action < 80) {
        if (wildcards == 0) stp_map_remove(map, stp_map_find(map, keys.get()));
        if (wildcards != 0) stp_slice_erase(c, map, keys.get(), wildcards);
        std::erase_if(model, is_named);
      } else if (action < 81) {
        stp_map_clear(map);
        model.clear();
      } else {
        stp_cursor cursor{map, keys.get(),   static_cast<stp_u32>(below(4)), below(4) - 1, below(2) == 0, STP_COUNT,
                          0,   below(30) - 1};
        Entries seen;
        while (advance(cursor, seen)) continue;
        ASSERT_EQ(seen, expected(cursor, entry)) << "round " << round << ", step " << step;
      }
    }
  }
}

TEST_F(MapTest, AWalkMeetsOnlyWhatWasThereAllAlong) {
  constexpr stp_s64 key_count = 12;
  for (unsigned seed = 0; seed < 500; seed++) {
    std::mt19937 random(seed);
    create(key_count, false);
    std::vector<stp_s64> due;
    for (stp_s64 key = 0; key < key_count; key++) {
      stp_map_insert(c, map, Keys(key, "").get());
      due.push_back(key);
    }
    stp_cursor cursor{map, nullptr, 0, STP_UNSORTED, false, STP_COUNT, 0, STP_NO_LIMIT};
    stp_walk_start(map);
    while (true) {
      while (random() % 3 != 0) {
        const auto key = static_cast<stp_s64>(random() % key_count);
        stp_map_remove(map, stp_map_find(map, Keys(key, "").get()));
        std::erase(due, key);
        if (random() % 40 == 0) {
          stp_map_clear(map);
          due.clear();
        }
        if (random() % 2 == 0) stp_map_insert(c, map, Keys(key, "").get());
      }
      ASSERT_EQ(stp_walk_next(c, &cursor) == nullptr, due.empty()) << "seed " << seed;
      if (due.empty()) break;
      ASSERT_EQ(stp_cursor_key(&cursor, 0).number, due.front()) << "seed " << seed;
      due.erase(due.begin());
    }
  }
}

TEST_F(MapTest, NestedSortsDoNotDisturbEachOther) {
  create(8, false);
  for (const stp_s64 number : {3, 1, 4, 2}) store({number, "", -number});
  stp_cursor outer{map, nullptr, 0, 1, false, STP_COUNT, 0, STP_NO_LIMIT};
  Entries seen;
  while (advance(outer, seen)) {
    stp_cursor inner{map, nullptr, 0, STP_BY_VALUE, false, STP_COUNT, 0, 1};
    ASSERT_TRUE(advance(inner, seen));
  }
  std::vector<stp_s64> order;
  for (const Entry& entry : seen) order.push_back(entry.number);
  EXPECT_EQ(order, (std::vector<stp_s64>{1, 4, 2, 4, 3, 4, 4, 4}));
}

}  // namespace
}  // namespace spile::test
