// Places, the calling convention and probe patterns. The IR that they make is run on a small model of a machine.
#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <random>

#include "arch/x86_64/registers.h"
#include "debuginfo/calling_convention.hpp"
#include "debuginfo/dwarf_index.hpp"
#include "debuginfo/value.hpp"
#include "probes/code_pattern.hpp"

namespace spile::debuginfo {
namespace {

struct Machine {
  uint64_t run(const ir::Node& node) {
    std::vector<uint64_t> in;
    for (const ir::Node& operand : node.operands) in.push_back(run(operand));
    if (node.op == ir::Op::number) return node.number;
    if (node.op == ir::Op::primitive) return call(ir::operation_of(node)->name, in);
    switch (node.binary_operator()) {
      case BinaryOperator::add: return in[0] + in[1];
      case BinaryOperator::bit_or: return in[0] | in[1];
      case BinaryOperator::bit_and: return in[0] & in[1];
      case BinaryOperator::shift_left: return in[0] << in[1];
      case BinaryOperator::shift_right: return static_cast<int64_t>(in[0]) >> in[1];
      case BinaryOperator::shift_right_unsigned: return in[0] >> in[1];
      default: throw std::logic_error("the model lacks an operator");
    }
  }

  uint64_t call(const std::string& name, const std::vector<uint64_t>& in) {
    if (name == "read_register") return registers.at(in[0]);
    if (name == "write_register") return registers.at(in[0]) = in[1];
    if (in[1] + in[2] > memory.size()) throw std::out_of_range("read fault");
    if (name == "store") std::memcpy(&memory[in[1]], &in[3], in[2]);
    uint64_t value = 0;
    std::memcpy(&value, &memory[in[1]], in[2]);
    return value;
  }

  uint64_t bits(uint64_t first, uint64_t count) const {
    uint64_t value = 0;
    for (uint64_t i = 0; i < count; i++) value |= uint64_t{(memory[(first + i) / 8] >> ((first + i) % 8)) & 1U} << i;
    return value;
  }

  std::array<uint64_t, STP_REGISTER_COUNT> registers{};
  std::array<uint8_t, 64> memory{};
};

TypePtr structure(uint64_t size, std::vector<Member> members) {
  return std::make_shared<const Type>(
      Type{.kind = Type::Kind::structure, .size = size, .members = [members] { return members; }});
}

const TypePtr long_type = integer_type(8, true);
const TypePtr double_type = std::make_shared<const Type>(Type{Type::Kind::floating, "double", 8});
const TypePtr pair_type = structure(16, {{"first", long_type, 0}, {"second", long_type, 64}});

TEST(Place, ReadsEveryBitFieldInMemory) {
  Machine machine;
  std::mt19937 random(1);
  for (uint8_t& byte : machine.memory) byte = random();
  const Place start(ir::Space::user, Piece::in_memory(ir::number(0)));
  for (uint64_t first = 0; first < 72; first++) {
    for (uint64_t count = 1; count <= 64; count++) {
      ASSERT_EQ(machine.run(start.part_at(first).read(count, false)), machine.bits(first, count))
          << first << " " << count;
    }
  }
}

TEST(Place, WritesABitFieldAndNothingAroundIt) {
  const Place start(ir::Space::user, Piece::in_memory(ir::number(0)));
  for (uint64_t first = 1; first < 40; first++) {
    for (uint64_t count = 2; count <= 24; count++) {
      Machine machine;
      machine.memory.fill(0xff);
      ASSERT_EQ(machine.run(start.part_at(first).write(count, false, ir::number(2))), 2);
      ASSERT_EQ(machine.bits(0, 64), ~(((uint64_t{1} << count) - 3) << first)) << first << " " << count;
    }
  }
}

TEST(Place, JoinsPiecesAndRefusesOnlyTheMissingOne) {
  Machine machine;
  machine.registers[STP_RBX] = 0x1111111122223333;
  std::vector<Piece> pieces = {Piece::in_register(STP_RBX), Piece::computed(ir::number(-2)), Piece::missing("is gone")};
  for (Piece& piece : pieces) piece.bits = 16;
  const Place place(ir::Space::user, pieces);
  EXPECT_EQ(machine.run(place.read(32, true)), 0xfffffffffffe3333);
  EXPECT_THROW(place.part_at(32).read(16, false), Unavailable);
  EXPECT_THROW(place.address(), Unavailable);
}

TEST(Place, ExtendsAWrittenArgumentAsCompiledCodeExpects) {
  Machine machine;
  EXPECT_EQ(machine.run(Place(ir::Space::user, Piece::in_register(STP_RDI)).write(8, true, ir::number(-2))),
            uint64_t(-2));
  EXPECT_EQ(machine.registers[STP_RDI], uint64_t(-2));
}

TEST(CallingConvention, PutsAStructureThatDoesNotFitOnTheStackAndGoesOn) {
  Machine machine;
  machine.registers[STP_RSI] = 1;
  machine.registers[STP_R9] = 6;
  machine.memory[16] = 5;
  // The large result takes the first register, and the double none.
  const Signature signature{structure(24, {}),
                            {{"a", long_type},
                             {"real", double_type},
                             {"b", pair_type},
                             {"c", long_type},
                             {"d", pair_type},
                             {"e", long_type}}};
  const std::vector<Place> places =
      places_at_entry(*target::architecture_named("x86_64"), signature, ir::Space::user, Structures::placed);
  EXPECT_EQ(machine.run(places[0].read(64, true)), 1);
  EXPECT_EQ(places[1].read(64, false).get<ir::Native>().name, "__vector_register");
  EXPECT_EQ(machine.run(places[4].part_at(64).read(64, true)), 5);
  EXPECT_EQ(machine.run(places[5].read(64, true)), 6);
}

TEST(CallingConvention, DoubtsWhatFollowsAStructureThatOnlyBtfDescribes) {
  const TypePtr handle = structure(8, {{"value", long_type, 0}});
  const Signature signature{void_type(), {{"a", handle}, {"b", long_type}, {"c", pair_type}, {"d", long_type}}};
  const std::vector<Place> places =
      places_at_entry(*target::architecture_named("x86_64"), signature, ir::Space::kernel, Structures::refused);
  EXPECT_NE(places[0].why_missing(), "");
  EXPECT_EQ(places[1].why_missing(), "");
  EXPECT_NE(places[2].why_missing(), "");
  EXPECT_NE(places[3].why_missing(), "");
}

TEST(Type, ThatIsMadeOfItselfIsAnError) {
  const auto circular = std::make_shared<Type>(Type{Type::Kind::alias, "loop"});
  circular->target = [self = std::weak_ptr(circular)] { return self.lock(); };
  EXPECT_THROW(underlying(circular), Error);
}

TEST(ScopedName, SplitsOutsideTemplateArguments) {
  const ScopedName name = ScopedName::parse("a::b<c::d>::e<f::g>");
  EXPECT_EQ(name.scope, "a::b<c::d>");
  EXPECT_EQ(name.name, "e<f::g>");
  EXPECT_TRUE(ScopedName::parse("Box::grow").accepts_scope("geometry::Box"));
  EXPECT_FALSE(ScopedName::parse("Box::grow").accepts_scope("geometry::BigBox"));
}

TEST(CodePattern, ReadsLinesButNotPlusSignsInPaths) {
  const probes::CodePattern pattern = probes::CodePattern::parse("f*@c++/list.cc+2,5-7");
  EXPECT_EQ(pattern.file, "c++/list.cc");
  ASSERT_EQ(pattern.lines.size(), 2);
  EXPECT_EQ(pattern.lines_for(100)[1].last, 107);
  EXPECT_EQ(probes::CodePattern::parse("f@c++/*").file, "c++/*");
  for (const char* bad : {"", "@f.c", "f@", "f@f.c:", "f@f.c:9-3", "f@f.c:x", "f@f.c:99999999999"}) {
    EXPECT_THROW(probes::CodePattern::parse(bad), Error) << bad;
  }
}

}  // namespace
}  // namespace spile::debuginfo
