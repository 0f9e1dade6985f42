#include "elf/go_table.hpp"

#include <gmock/gmock.h>

#include <random>

namespace spile::target {
namespace {

constexpr const char* go_program = "/usr/lib/go/bin/gofmt";

TEST(GoTable, GivesFewerAnswersWhenDamaged) {
  if (!file_exists(go_program)) GTEST_SKIP() << "there is no " << go_program;
  const ElfFile sound(go_program);
  const std::vector<GoTable::Function> functions = GoTable::of(sound).value().functions();
  ASSERT_THAT(functions, testing::Contains(testing::Field(&GoTable::Function::name, "main.main")));
  const Section& section = *sound.section(".gopclntab");
  std::mt19937 random(1);
  for (int round = 0; round < 20; round++) {
    std::string bytes(sound.image());
    constexpr size_t header_bytes = 72;
    if (round % 2 != 0) bytes[section.file_offset + random() % header_bytes] = static_cast<char>(random());
    for (int i = 0; i < round * 1000; i++)
      bytes[section.file_offset + random() % section.size] = static_cast<char>(random());
    const ElfFile file(std::move(bytes), "damaged");
    const std::optional<GoTable> table = GoTable::of(file);
    if (!table) continue;
    uint64_t end = 0;
    for (const GoTable::Function& function : table->functions()) {
      ASSERT_GE(function.start, end);
      end = function.end;
      table->for_each_line(function, [&](uint64_t address, std::string_view, uint32_t) { ASSERT_LT(address, end); });
      for (const auto& stretch : table->stack_depths(function)) ASSERT_LE(stretch.end, end);
      table->places_at((function.start + end) / 2);
    }
  }
}

}  // namespace
}  // namespace spile::target
