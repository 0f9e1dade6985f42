#include <gtest/gtest.h>

#include "arch/x86_64/registers.h"
#include "target/arch/instruction_sets.hpp"
#include "target/arch/x86_64_intel_operands.hpp"

namespace spile::target {
namespace {

using namespace std::string_view_literals;

const OperandSyntax& wide() {
  return x86_operands(sizeof(uint64_t));
}

const OperandSyntax& narrow() {
  return x86_operands(sizeof(uint32_t));
}

TEST(MarkerOperand, HasAllThePartsOfAnAddress) {
  const MarkerOperand operand = wide().parse("-2@8+table-0x10(%r9,%ecx,4)");
  EXPECT_EQ(operand.kind, MarkerOperand::Kind::in_memory);
  EXPECT_EQ(operand.size, 2);
  EXPECT_TRUE(operand.is_signed);
  EXPECT_EQ(operand.symbol, "table");
  EXPECT_EQ(operand.offset, -8);
  EXPECT_EQ(operand.base.value().index, STP_R9);
  EXPECT_EQ(operand.index.value().bits, 32);
  EXPECT_EQ(operand.scale, 4);
}

TEST(MarkerOperand, MayBeInIntelSyntax) {
  const std::vector<std::string> expected = {"-4@-20(%rbp)",    "8@%rax",          "-4@$-5",
                                             "8@table+8(%rip)", "8@$table",        "2@16(%rsi,%rdx,8)",
                                             "8f@%xmm3",        "4@%fs:mine@tpoff"};
  EXPECT_EQ(operands_from_intel_syntax("-4@DWORD PTR -20[rbp] 8@rax -4@-5 8@QWORD PTR table[rip+8] 8@OFFSET FLAT:table "
                                       "2@word ptr [rsi + 8*rdx + 16] 8f@xmm3 4@DWORD PTR fs:mine@tpoff"),
            expected);
  EXPECT_EQ(operands_from_intel_syntax("8@%rax -4@$1"), std::nullopt);
}

TEST(MarkerOperand, RefusesWhatItCannotRead) {
  for (const char* text :
       {"", "3@%rax", "8@", "8@%", "8@%xmm16", "8@(%rax", "8@(%rax,%rbx,3)", "8@a+b", "8@4(%rip)", "8@$1x", "@%rax"}) {
    EXPECT_THROW(wide().parse(text), Error) << text;
  }
}

TEST(NarrowMarkerOperand, MayCountFromTheOffsetTableOrTheThread) {
  const MarkerOperand element = narrow().parse("-4@4+table@GOTOFF(%eax,%ebx,4)");
  EXPECT_TRUE(element.is_from_offset_table);
  EXPECT_EQ(element.symbol, "table");
  EXPECT_EQ(element.offset, 4);
  EXPECT_EQ(element.base.value().index, STP_RAX);
  EXPECT_TRUE(narrow().parse("-4@%gs:mine@ntpoff").is_thread_local);
  EXPECT_EQ(narrow().parse("%ecx").size, 4);
}

TEST(NarrowMarkerOperand, RefusesWhatItCannotRead) {
  for (const char* text : {"-8@%ecx", "8f@%ecx", "4@%fs:mine@tpoff", "4@%gs:mine", "4@table@GOT(%ebx)"}) {
    EXPECT_THROW(narrow().parse(text), Error) << text;
  }
}

TEST(NarrowCode, MayPopArgumentsAndCallForItsOwnAddress) {
  // call 1f; 1: pop %ebx; inc %eax; ret $12
  const std::string_view bytes = "\xe8\0\0\0\0\x5b\x40\xc2\x0c\0"sv;
  const std::vector<Branch> branches = x86_instructions(4).decode_whole(bytes, 0x1000).value().branches;
  ASSERT_EQ(branches.size(), 1U);
  EXPECT_EQ(branches[0].kind, Branch::Kind::return_);
  EXPECT_EQ(branches[0].address, 0x1007U);
  EXPECT_EQ(branches[0].popped_bytes, 12);
}

TEST(NarrowCode, TakesAddressesFromTheOffsetTable) {
  // call thunk; add $0x2000, %edx; lea -0x100(%edx), %eax
  const std::string_view bytes = "\xe8\x10\0\0\0\x81\xc2\0\x20\0\0\x8d\x82\0\xff\xff\xff"sv;
  EXPECT_EQ(x86_instructions(4).addresses_taken(bytes, 0x1000), std::vector<uint64_t>{0x1005 + 0x2000 - 0x100});
}

}  // namespace
}  // namespace spile::target
