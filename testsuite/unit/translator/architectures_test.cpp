// What the translator reads of arm64 and 32-bit x86: files, boot images and calling conventions.
#include <gmock/gmock.h>

#include "base/archives.hpp"
#include "debuginfo/calling_convention.hpp"
#include "debuginfo/go_convention.hpp"
#include "elf/elf_writer.hpp"
#include "elf/flat_table.hpp"
#include "elf/plt_stubs.hpp"
#include "probes/image.hpp"
#include "target/boot_image.hpp"

namespace spile::debuginfo {
namespace {

using target::bytes_of;
using target::ElfFile;
using testing::ElementsAre;
using testing::HasSubstr;

const target::Architecture& arm64() {
  return *target::architecture_of_machine(EM_AARCH64);
}

const target::Architecture& x86_32() {
  return *target::architecture_of_machine(EM_386);
}

Diagnostic failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic();
  }
  return {};
}

TEST(NarrowElfFile, HasWordsOfFourBytes) {
  const std::string whole = target::elf_file_with(x86_32(), ET_EXEC, {{".data", "\1\2\3\4\5\6\7\10", 0x8000}});
  const ElfFile file(whole, "narrow");
  EXPECT_EQ(&file.architecture(), &x86_32());
  EXPECT_EQ(file.word_at(0x8004), 0x08070605);
  for (size_t length = 0; length < whole.size(); length++)
    EXPECT_THROW(ElfFile(whole.substr(0, length), "cut"), Error) << length;
}

TEST(ForeignFile, IsRefusedWithTheOptionThatWouldServe) {
  const ElfFile narrow(target::elf_file_with(x86_32(), ET_EXEC, {}), "narrow");
  EXPECT_NO_THROW(probes::require_kernel_for(narrow, *target::architecture_named("x86_64")));
  const Diagnostic refusal = failure_of([&] { probes::require_kernel_for(narrow, arm64()); });
  EXPECT_EQ(refusal.tag, "wrong-architecture");
  EXPECT_THAT(refusal.hint, HasSubstr("-a x86_64"));

  target::Architecture other = x86_32();
  other.elf_machine = EM_ARM;
  EXPECT_THAT(failure_of([&] { ElfFile(target::elf_file_with(other, ET_EXEC, {}), "arm"); }).message,
              HasSubstr("32-bit Arm"));
  other.elf_machine = EM_X86_64;  // x32
  EXPECT_EQ(failure_of([&] { ElfFile(target::elf_file_with(other, ET_EXEC, {}), "x32"); }).tag, "wrong-architecture");
}

TEST(PltStub, LeadsToItsSlot) {
  // bti c; adrp x16, 31 pages on; ldr x17, [x16, #24]
  const std::vector<uint32_t> forward{0xd503245f, 0xf00000f0, 0xf9400e11};
  EXPECT_EQ(slot_of_stub(arm64(), bytes_of(forward), 0x1640, 0), 0x20018);
  EXPECT_EQ(slot_of_stub(arm64(), bytes_of(forward).substr(4), 0x1640, 0), 0x20018);
  EXPECT_FALSE(slot_of_stub(arm64(), bytes_of(forward).substr(0, 8), 0x1640, 0));
  // adrp x16, one page back
  EXPECT_EQ(slot_of_stub(arm64(), bytes_of(std::vector<uint32_t>{0xf0fffff0, 0xf9400211}), 0x5010, 0), 0x4000);
  // jmp *0x804c00c, and jmp *-8(%ebx)
  EXPECT_EQ(slot_of_stub(x86_32(), "\xff\x25\x0c\xc0\x04\x08", 0x1000, 0x4000), 0x804c00c);
  EXPECT_EQ(slot_of_stub(x86_32(), "\xff\xa3\xf8\xff\xff\xff", 0x1000, 0x4000), 0x3ff8);
}

constexpr uint64_t image_start = 0xffff800008000000;
constexpr size_t pointer_count = 100;
constexpr uint64_t first_pointer = 0x100;

/// Each of its pointers leads to itself, but for the second, which repeats the first as in an empty list.
std::string arm64_image(bool has_relocations) {
  std::vector<uint64_t> words(first_pointer / 8);
  words[7] = 0x644d5241;
  std::vector<Elf64_Rela> relocations;
  for (size_t i = 0; i < pointer_count; i++) {
    const uint64_t place = image_start + first_pointer + 8 * i;
    const uint64_t value = i == 1 ? place - 8 : place;
    words.push_back(has_relocations ? 0 : value);
    if (has_relocations) relocations.push_back({place, R_AARCH64_RELATIVE, static_cast<int64_t>(value)});
  }
  return std::string(bytes_of(words)).append(bytes_of(relocations));
}

std::string in_efi_zboot(const std::string& payload) {
  const std::vector<uint32_t> header{0x5a4d, 0x676d697a, 16, static_cast<uint32_t>(payload.size())};
  return std::string(bytes_of(header)) + payload + "more of the program";
}

TEST(Arm64Image, HasItsPointersAtItsAddressInEveryForm) {
  for (const bool has_relocations : {false, true}) {
    const std::string plain = arm64_image(has_relocations);
    for (const std::string& image : {plain, gzip(plain), in_efi_zboot(gzip(plain))}) {
      const ElfFile kernel(target::unpack_boot_image(image, "Image"), "Image");
      EXPECT_EQ(&kernel.architecture(), &arm64());
      const uint64_t last = image_start + first_pointer + 8 * (pointer_count - 1);
      EXPECT_EQ(kernel.word_at(last), last);
    }
  }
}

TEST(Arm64Image, IsRefusedIfItIsCutShort) {
  for (const std::string& image : {arm64_image(true), in_efi_zboot(gzip(arm64_image(true)))})
    EXPECT_THROW(target::unpack_boot_image(image.substr(0, 0x80), "Image"), Error);
}

TypePtr floating(uint64_t size) {
  return std::make_shared<const Type>(Type{Type::Kind::floating, "real", size});
}

TypePtr structure(const TypePtr& part, uint64_t count) {
  std::vector<Member> members;
  for (uint64_t i = 0; i < count; i++) members.push_back({"part", part, i * part->size * byte_bits});
  return std::make_shared<const Type>(
      Type{.kind = Type::Kind::structure, .size = count * part->size, .members = [members] { return members; }});
}

/// "r2" or "v2" for a register, "[X]" for memory, and "sp+8".
std::string text_of(const ir::Node& node, int stack_pointer) {
  if (node.op == ir::Op::number) return std::to_string(node.number);
  const auto operand = [&](size_t index) { return text_of(node.operands.at(index), stack_pointer); };
  if (is_kept_from_entry(node)) return "entry " + operand(0);
  if (node.op == ir::Op::native) return "v" + operand(0);
  if (node.op != ir::Op::primitive)
    return node.binary_operator() == BinaryOperator::add ? operand(0) + "+" + operand(1) : operand(0);
  if (ir::operation_of(node)->name != "read_register") return "[" + operand(1) + "]";
  return node.operands[0].number == stack_pointer ? "sp" : "r" + operand(0);
}

std::vector<std::string> starts_of(const std::vector<Place>& places, const target::Architecture& architecture) {
  std::vector<std::string> texts;
  texts.reserve(places.size());
  for (const Place& place : places) {
    texts.push_back(place.why_missing().empty()
                        ? text_of(place.read(byte_bits, false), abi_of(architecture).stack_pointer())
                        : "?");
  }
  return texts;
}

std::vector<std::string> arguments(const target::Architecture& architecture, const TypePtr& result,
                                   const std::vector<TypePtr>& types) {
  Signature signature{result};
  for (const TypePtr& type : types) signature.parameters.push_back({"", type});
  return starts_of(places_at_entry(architecture, signature, ir::Space::user, Structures::placed), architecture);
}

const TypePtr word = integer_type(8, true);

TEST(Aapcs64, AlignsWideIntegersAndNeverGoesBackToARegister) {
  const auto wide = std::make_shared<const Type>(Type{Type::Kind::integer, "__int128", 16});
  EXPECT_THAT(arguments(arm64(), structure(word, 3),
                        {word, wide, structure(word, 3), word, word, structure(word, 2), word, wide}),
              ElementsAre("r0", "r2", "[r4]", "r5", "r6", "[sp]", "[sp+16]", "[sp+32]"));
}

TEST(Aapcs64, GivesEachPartOfAHomogeneousAggregateARegister) {
  EXPECT_THAT(arguments(arm64(), word,
                        {structure(floating(4), 3), floating(16), structure(floating(4), 5), floating(8),
                         structure(floating(8), 4), floating(4), word}),
              ElementsAre("v0", "v3", "[r0]", "v4", "[sp]", "[sp+32]", "r1"));
}

TEST(Aapcs64, FindsALargeResultByTheAddressGivenAtTheEntry) {
  const auto result = [](const TypePtr& type) {
    return place_of_result(arm64(), type, ir::Space::user, Structures::placed);
  };
  EXPECT_THAT(starts_of({result(structure(word, 3)), result(structure(word, 2)).part_at(64),
                         result(structure(floating(4), 4)).part_at(96)},
                        arm64()),
              ElementsAre("[entry r8]", "r1", "v3"));
}

TEST(Aapcs64, KeepsATracepointsArgumentsPastTheRegisters) {
  const Signature callback{void_type(), std::vector<Parameter>(10, {"", word})};
  EXPECT_EQ(places_in_tracepoint(arm64(), callback).word_count, 9);
  EXPECT_EQ(words_on_stack(arm64(), callback), 2);
}

TEST(I386Convention, HasEverythingOnTheStackAfterAHiddenPointer) {
  const TypePtr small = integer_type(1, true);
  EXPECT_THAT(arguments(x86_32(), structure(small, 1), {small, word, floating(12), structure(small, 5), small}),
              ElementsAre("[sp+8]", "[sp+12]", "[sp+20]", "[sp+32]", "[sp+40]"));
  EXPECT_THAT(place_of_result(x86_32(), floating(8), ir::Space::user, Structures::placed).why_missing(),
              HasSubstr("x87"));
}

TEST(GoConvention, LeavesAWordForTheReturnAddressOnArm64) {
  const GoPlaces places = go_places(abi_of(arm64()), {structure(word, 15), word, word}, {structure(word, 17)}, true);
  EXPECT_THAT(starts_of(places.parameters, arm64()), ElementsAre("r0", "r15", "[sp+8]"));
  EXPECT_THAT(starts_of(places.results, arm64()), ElementsAre("[sp+16]"));
}

}  // namespace
}  // namespace spile::debuginfo
