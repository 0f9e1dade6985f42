// The words are those that the GNU assembler gives for the instructions beside them.
#include <gtest/gtest.h>

#include <algorithm>

#include "arch/arm64/registers.h"
#include "target/arch/instruction_sets.hpp"

namespace spile::target {
namespace {

using Kind = Branch::Kind;
using Words = std::vector<uint32_t>;

constexpr uint64_t start = 0x10000;

std::string_view bytes_of(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

std::optional<MachineCode> decode(const Words& words) {
  return arm64_instructions().decode_whole(bytes_of(words), start);
}

std::vector<Kind> kinds_in(const Words& words) {
  const MachineCode code = decode(words).value();
  std::vector<Kind> kinds(code.branches.size());
  std::ranges::transform(code.branches, kinds.begin(), &Branch::kind);
  return kinds;
}

/// An 'x' for each instruction that can take no uprobe, and a '.' for each other.
std::string hazards_in(const Words& words) {
  const std::string_view bytes = bytes_of(words);
  const CodeReader code = [&](uint64_t at) { return bytes.substr(std::min<uint64_t>(at - start, bytes.size())); };
  std::string marks;
  for (size_t i = 0; i < bytes.size(); i += 4) marks += arm64_instructions().uprobe_hazard(code, start + i) ? 'x' : '.';
  return marks;
}

TEST(Arm64Code, TellsEachKindOfBranch) {
  const Words words = {
      0x94000010,  // bl .+64
      0xd63f0060,  // blr x3
      0xd73f0822,  // blraa x1, x2
      0x17fffff0,  // b .-64
      0xd61f0200,  // br x16
      0xd65f01e0,  // ret x15
      0xd65f03c0,  // ret
      0xd65f0fff,  // retab
      0xd4207d00,  // brk #1000
      0x00000001,  // udf #1
      0x910000bf,  // mov sp, x5
      0x910003bf,  // mov sp, x29
      0xd4000001,  // svc #0
      0xd69f03e0,  // eret
  };
  EXPECT_EQ(kinds_in(words),
            (std::vector{Kind::call, Kind::call, Kind::call, Kind::jump, Kind::indirect_jump, Kind::unusual,
                         Kind::return_, Kind::return_, Kind::stop, Kind::stop, Kind::stack_load, Kind::unusual}));
  const std::vector<Branch> branches = decode(words).value().branches;
  EXPECT_EQ(branches[0].target, start + 64);
  EXPECT_EQ(branches[3].target, start + 12 - 64);
  EXPECT_EQ(branches[4].operand.base, STP_X16);
  EXPECT_FALSE(branches[6].refuses_probe);
  EXPECT_TRUE(branches[7].refuses_probe);
}

TEST(Arm64Code, TellsWhatAJumpTests) {
  const Words words = {
      0x54ffffcd,  // b.le .-8
      0x34200003,  // cbz w3, .+0x40000
      0xb5ffffe4,  // cbnz x4, .-4
      0x363c0005,  // tbz w5, #7, .-0x8000
      0xb7f80046,  // tbnz x6, #63, .+8
  };
  std::vector<std::array<int64_t, 5>> found;
  const MachineCode code = decode(words).value();
  for (const Branch& branch : code.branches) {
    const JumpCondition test = branch.condition.value();
    found.push_back({static_cast<int64_t>(branch.target.value() - branch.address), test.code, test.tested.value_or(-1),
                     test.first_bit, test.last_bit});
  }
  const std::vector<std::array<int64_t, 5>> expected{{-8, 13, -1, 0, 0},
                                                     {0x40000, 0, STP_X3, 0, 31},
                                                     {-4, 1, STP_X4, 0, 63},
                                                     {-0x8000, 0, STP_X5, 7, 7},
                                                     {8, 1, STP_X6, 63, 63}};
  EXPECT_EQ(found, expected);
}

TEST(Arm64Code, KnowsTheSwitchesOfBothCompilers) {
  const Words by_gcc = {
      0x38604821,  // ldrb w1, [x1, w0, uxtw]
      0x10000062,  // adr x2, .+12
      0x8b218841,  // add x1, x2, w1, sxtb #2
      0xd61f0020,  // br x1
      0xd65f03c0,  // ret
  };
  const Words by_clang = {
      0x1000008a,  // adr x10, .+16
      0x3868692b,  // ldrb w11, [x9, x8]
      0x8b0b094a,  // add x10, x10, x11, lsl #2
      0xd61f0140,  // br x10
      0xd65f03c0,  // ret
  };
  EXPECT_EQ(kinds_in(by_gcc), (std::vector{Kind::table_jump, Kind::return_}));
  EXPECT_EQ(kinds_in(by_clang), (std::vector{Kind::table_jump, Kind::return_}));
}

TEST(Arm64Code, TakesNoDataForAnInstruction) {
  const Words with_literal = {
      0x58000040,  // ldr x0, .+8
      0xd65f03c0,  // ret
      0xd65f03c0,  // ret
      0xd65f03c0,  // ret
  };
  EXPECT_EQ(kinds_in(with_literal), std::vector{Kind::return_});
  EXPECT_EQ(decode(with_literal).value().end_of_work, start + 8);
  const Words with_earlier_literal = {
      0x14000002,  // b .+8
      0xd65f03c0,  // ret
      0x18ffffe0,  // ldr w0, .-4
      0xd65f03c0,  // ret
  };
  EXPECT_FALSE(decode(with_earlier_literal));
  const Words with_table = {
      0x10000040,  // adr x0, .+8
      0xd65f03c0,  // ret
      0xd65f03c0,  // ret
  };
  EXPECT_FALSE(decode(with_table));
  EXPECT_FALSE(arm64_instructions().decode_whole(bytes_of(with_literal).substr(0, 7), start));
}

TEST(Arm64Code, SeesFramesComeAndGo) {
  const Words words = {
      0xd11003f4,  // sub x20, sp, #0x400
      0xa93ffa9d,  // stp x29, x30, [x20, #-8]
      0x9100029f,  // mov sp, x20
      0xd61f0020,  // br x1
      0xa8c27bfd,  // ldp x29, x30, [sp], #32
      0xd61f0040,  // br x2
      0x910043ff,  // add sp, sp, #16
      0x14000010,  // b .+64
  };
  const std::vector<Branch> branches = decode(words).value().branches;
  ASSERT_EQ(branches.size(), 3U);
  EXPECT_FALSE(branches[0].follows_epilogue);
  EXPECT_TRUE(branches[1].follows_epilogue);
  EXPECT_TRUE(branches[2].follows_epilogue);
}

TEST(Arm64Code, FindsTheAddressesThatItTakes) {
  const Words words = {
      0xd0000001,  // adrp x1, two pages on
      0x91048020,  // add x0, x1, #0x120
      0x50ffffc2,  // adr x2, .-6
  };
  EXPECT_EQ(arm64_instructions().addresses_taken(bytes_of(words), start),
            (std::vector<uint64_t>{start + 0x2120, start + 2}));
}

TEST(Arm64Hazards, AreWhatTheKernelRefusesOrRunsWrongly) {
  const Words unsafe = {
      0xd4000001,  // svc #0
      0xd4200000,  // brk #0
      0xd51bd040,  // msr tpidr_el0, x0
      0xd53b4220,  // mrs x0, daif
      0xd50323bf,  // autiasp
      0xd503203f,  // yield
      0xd65f0bff,  // retaa
      0xd71f0822,  // braa x1, x2
      0x54000030,  // bc.eq .+4
      0x58000040,  // ldr x0, .+8
      0x9c000040,  // ldr q0, .+8
      0xd8000040,  // prfm pldl1keep, .+8
      0x885ffc20,  // ldaxr w0, [x1]
      0xc8200861,  // stxp w0, x1, x2, [x3]
      0x19010440,  // cpyfp [x0]!, [x1]!, x2!
      0x0420bc20,  // movprfx z0, z1
  };
  EXPECT_EQ(hazards_in(unsafe), std::string(unsafe.size(), 'x'));
  const Words safe = {
      0xd503201f,  // nop
      0xd503245f,  // bti c
      0xd503233f,  // paciasp
      0xd503237f,  // pacibsp
      0xd50320ff,  // xpaclri
      0xd53bd040,  // mrs x0, tpidr_el0
      0xd5033bbf,  // dmb ish
      0xd50b7420,  // dc zva, x0
      0x10000000,  // adr x0, .
      0xc8dffc20,  // ldar x0, [x1]
      0x88e0fc41,  // casal w0, w1, [x2]
      0xb4000020,  // cbz x0, .+4
      0x54000021,  // b.ne .+4
      0xd63f0020,  // blr x1
      0xd65f03c0,  // ret
  };
  EXPECT_EQ(hazards_in(safe), std::string(safe.size(), '.'));
}

TEST(Arm64Hazards, IncludeAllThatLeadsFromAnExclusiveLoadToItsStore) {
  const Words words = {
      0x2a0003e3,  // mov w3, w0
      0x885ffc40,  // ldaxr w0, [x2]
      0x6b03001f,  // cmp w0, w3
      0x54000060,  // b.eq .+12
      0xd5033f5f,  // clrex
      0xd65f03c0,  // ret
      0x8804fc41,  // stlxr w4, w1, [x2]
      0x35ffff44,  // cbnz w4, .-24
      0xd65f03c0,  // ret
  };
  EXPECT_EQ(hazards_in(words), ".xxx..x..");
  EXPECT_TRUE(decode(words).value().branches[0].refuses_probe);
}

MarkerOperand parse(std::string_view text) {
  return arm64_operands().parse(text);
}

TEST(Arm64MarkerOperand, MayHaveSpacesInItsBrackets) {
  const std::vector<std::string> operands = arm64_operands().split("-4@[sp, 12] 8@x0 2@[x4, w3, sxtw 1] -8@-5");
  ASSERT_EQ(operands.size(), 4U);
  EXPECT_EQ(parse(operands[0]).base.value().index, STP_SP);
  EXPECT_EQ(parse(operands[0]).offset, 12);
  EXPECT_EQ(parse(operands[1]).kind, MarkerOperand::Kind::in_register);
  const RegisterPart index = parse(operands[2]).index.value();
  EXPECT_EQ(std::tuple(index.index, index.bits, index.is_signed), std::tuple(int{STP_X3}, 32, true));
  EXPECT_EQ(parse(operands[2]).scale, 2);
  EXPECT_EQ(parse(operands[3]).offset, -5);
}

TEST(Arm64MarkerOperand, MayNameASymbolOrAVectorRegister) {
  const MarkerOperand element = parse("-4@[x10, #:lo12:table+8]");
  EXPECT_EQ(element.symbol, "table");
  EXPECT_EQ(element.offset, 8);
  EXPECT_FALSE(element.base);
  EXPECT_EQ(parse("8@x86_names").symbol, "x86_names");
  EXPECT_EQ(parse("8f@v31").vector_register, 31);
  EXPECT_EQ(parse("8@xzr").symbol, "");
}

TEST(Arm64MarkerOperand, RefusesWhatItCannotRead) {
  for (const char* text :
       {"", "3@x0", "8@", "8@[", "8@[x31]", "8@[x0", "8@[x0, 8]!", "8@[x0, x1, ror 2]", "8@[x0, x1, lsl 9]",
        "8@[x0, #:got_lo12:a]", "4@[x3, #:lo12:.LANCHOR0]", "8f@1.5e+0", "8@%rax"}) {
    EXPECT_THROW(parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace spile::target
