#include "staprun/images/image_tables.hpp"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "abi/processor.h"
#include "elf/debuginfod.hpp"
#include "staprun/images/unwind_table.hpp"

namespace spile::staprun {
namespace {

std::string c_library() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "qsort"), &library);
  return library.dli_fname;
}

std::vector<UnwindRange> ranges_of(const target::ElfFile& file) {
  return reduce_call_frames(file.contents(".eh_frame"), file.section(".eh_frame")->address, call_frames::own_dialect());
}

/// Where libdw says a register is saved, from the frame's address; 0 if it is not saved there.
int64_t slot_by_libdw(Dwarf_Frame* frame, int number) {
  Dwarf_Op storage[3];
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  dwarf_frame_register(frame, number, storage, &steps, &count);
  const bool is_in_frame = count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst;
  return is_in_frame ? static_cast<int64_t>(steps[1].number) : 0;
}

TEST(UnwindTable, AgreesWithLibdwOnTheWholeCLibrary) {
  const stp_frame_dialect& dialect = call_frames::own_dialect();
  const target::ElfFile file(c_library());
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> oracle(dwarf_getcfi_elf(file.handle()), dwarf_cfi_end);
  std::map<int, size_t> rules;
  for (const auto& [start, end, row] : ranges_of(file)) {
    rules[row.rule]++;
    if (row.rule != STP_UNWIND_DIRECT || row.fp_slot > 0 || row.second_slot > 0) continue;
    Dwarf_Frame* frame = nullptr;
    ASSERT_EQ(0, dwarf_cfi_addrframe(oracle.get(), end - 1, &frame));
    Dwarf_Op* address = nullptr;
    size_t count = 0;
    dwarf_frame_cfa(frame, &address, &count);
    ASSERT_EQ(static_cast<int64_t>(address->number2), row.offset) << start;
    ASSERT_EQ(dialect.registers[address->number], row.base) << start;
    ASSERT_EQ(slot_by_libdw(frame, dialect.frame_pointer), row.fp_slot) << start;
    ASSERT_EQ(slot_by_libdw(frame, dialect.second), row.second_slot) << start;
    std::free(frame);
  }
  EXPECT_GT(rules[STP_UNWIND_DIRECT], 10000);
  EXPECT_LT(rules[STP_UNWIND_UNKNOWN], 20);
  for (const int rule : {STP_UNWIND_OUTERMOST, STP_UNWIND_LINKAGE, STP_UNWIND_REGISTER, STP_UNWIND_SIGNAL}) {
    const bool is_of_pushed_addresses = rule == STP_UNWIND_LINKAGE || rule == STP_UNWIND_SIGNAL;
    EXPECT_TRUE(rules[rule] > 0 || (dialect.has_link_register && is_of_pushed_addresses)) << rule;
  }
}

TEST(UnwindTable, SurvivesDamage) {
  const target::ElfFile file(c_library());
  const std::string_view sound = file.contents(".eh_frame").substr(0, 2048);
  std::mt19937 random(11);
  size_t kept = 0;
  for (int round = 0; round < 20000; round++) {
    std::string damaged(sound.substr(0, random() % sound.size() + 1));
    for (int count = 0; count < 8; count++) damaged[random() % damaged.size()] = static_cast<char>(random());
    for (const UnwindRange& range : reduce_call_frames(damaged, 0x1000, call_frames::own_dialect())) {
      ASSERT_LT(range.start, range.end);
      ASSERT_LT(range.row.base, STP_REGISTER_COUNT);
      kept++;
    }
  }
  EXPECT_GT(kept, 0);
}

TEST(ImageTables, AreSortedAndNameAFunctionAsItsCallersDo) {
  const target::ElfFile file(c_library());
  ImageTables tables("libc");
  tables.add(file, {.unwinding = true, .symbols = true}, target::cached_debug_file);
  const auto by_place = [](const auto& one, const auto& other) { return one.place < other.place; };
  EXPECT_TRUE(std::is_sorted(tables.unwind.begin(), tables.unwind.end(), by_place));
  EXPECT_TRUE(std::is_sorted(tables.symbols.begin(), tables.symbols.end(), by_place));
  EXPECT_EQ(STP_UNWIND_UNKNOWN, tables.unwind.back().rule);
  EXPECT_TRUE(tables.lines.empty());

  const uint64_t place = *file.file_offset_of(target::SymbolTable(file.symbols()).find("__libc_malloc")->address);
  const auto row = std::find_if(tables.symbols.begin(), tables.symbols.end(),
                                [&](const stp_symbol_row& symbol) { return symbol.place == place; });
  ASSERT_NE(tables.symbols.end(), row);
  EXPECT_STREQ("malloc", &tables.text[row->name]);
}

TEST(ImageTables, AreMadeOnlyForTheNativesThatUseThem) {
  EXPECT_FALSE(needs_of_natives({"pid", "uaddr"}).names);
  const TableNeeds stack = needs_of_natives({"ucallers"});
  EXPECT_TRUE(stack.names && stack.unwinding && !stack.symbols && !stack.lines);
  const TableNeeds lines = needs_of_natives({"__user_source"});
  EXPECT_TRUE(lines.names && !lines.unwinding && !lines.symbols && lines.lines);
}

}  // namespace
}  // namespace spile::staprun
