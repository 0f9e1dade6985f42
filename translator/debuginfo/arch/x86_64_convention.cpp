// The System V convention of x86-64.
#include <algorithm>

#include "debuginfo/arch/convention.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;
using target::x86_64_abi;

constexpr size_t vector_argument_count = 8;
constexpr uint64_t max_size_in_registers = 2 * word_bytes;

enum class Bank { none, vector, general };

/// How a value of some type travels.
struct Passing {
  bool is_known = true;
  bool is_in_memory = false;
  bool is_by_address = false;  ///< Then it is in memory too.
  uint64_t size = 0;
  uint64_t alignment = word_bytes;
  std::vector<Bank> words;  ///< Unless it is in memory.
};

void classify_part(const TypePtr& part, uint64_t offset, Passing& passing, int depth);

void classify_members(const Type& type, uint64_t offset, Passing& passing, int depth) {
  const Copying copying = type.copying ? type.copying() : Copying::as_bytes;
  if (copying == Copying::by_code) passing.is_by_address = true;
  if (copying == Copying::unknown) passing.is_known = false;
  for (const Member& member : type.members()) {
    const uint64_t at = offset + member.bit_offset / byte_bits;
    if (member.bit_size == 0) {
      classify_part(member.type, at, passing, depth + 1);
    } else if (at / word_bytes < passing.words.size()) {
      passing.words[at / word_bytes] = Bank::general;
    }
  }
}

void classify_part(const TypePtr& part, uint64_t offset, Passing& passing, int depth) {
  const TypePtr type = underlying(part);
  const std::optional<uint64_t> size = size_of(type);
  if (type->kind == Kind::array && size.value_or(0) == 0) return;
  // Long doubles, complex numbers and vectors each have rules of their own.
  if (!size || depth > max_nesting || type->kind == Kind::other ||
      (type->kind == Kind::floating && *size > word_bytes) ||
      (type->kind == Kind::array && (depth == 0 || type->name == "vector"))) {
    passing.is_known = false;
  }
  if (!passing.is_known || passing.is_by_address) return;
  if (type->has_members()) return classify_members(*type, offset, passing, depth);
  if (type->kind == Kind::array) {
    const uint64_t length = type->length.value_or(1);
    for (uint64_t i = 0; i < std::min(length, passing.is_in_memory ? 1 : max_size_in_registers); i++) {
      classify_part(type->target(), offset + i * (*size / length), passing, depth + 1);
    }
    return;
  }
  if (*size > word_bytes) passing.alignment = max_size_in_registers;
  if (*size != 0 && offset % *size != 0) passing.is_in_memory = true;
  const Bank bank = type->kind == Kind::floating ? Bank::vector : Bank::general;
  for (uint64_t word = offset / word_bytes; word < passing.words.size() && word * word_bytes < offset + *size; word++) {
    passing.words[word] = std::max(passing.words[word], bank);
  }
}

Passing classify(const TypePtr& type) {
  Passing passing;
  if (underlying(type)->kind == Kind::none) return passing;
  passing.size = size_of(type).value_or(0);
  passing.is_in_memory = passing.size > max_size_in_registers;
  if (!passing.is_in_memory) passing.words.resize((passing.size + word_bytes - 1) / word_bytes);
  classify_part(type, 0, passing, 0);
  if (passing.is_by_address) passing.is_known = passing.is_in_memory = true;
  return passing;
}

class SystemV : public Convention {
 public:
  bool reserve_for_result(const TypePtr& type) override {
    const Passing passing = classify(type);
    // The caller passes the address for a large result as a hidden first argument.
    if (passing.is_in_memory) general_ = 1;
    return passing.is_known || passing.is_in_memory || !underlying(type)->has_members();
  }

  std::optional<Argument> next(const TypePtr& type) override {
    const Passing passing = classify(type);
    if (!passing.is_known) return std::nullopt;
    Argument argument = allocate(passing.is_by_address ? classify(pointer_to(type)) : passing);
    argument.is_address = passing.is_by_address;
    return argument;
  }

  std::optional<Place> result(const TypePtr& type, ir::Space space) const override {
    const Passing passing = classify(type);
    const bool is_large = underlying(type)->has_members() && passing.size > max_size_in_registers;
    if (!passing.is_known && !is_large) return std::nullopt;
    if (passing.is_in_memory) return Place(space, Piece::in_memory(ir::read_register(x86_64_abi.result_registers[0])));
    std::vector<Piece> pieces;
    size_t general = 0;
    int vector = 0;
    for (const Bank bank : passing.words) {
      Piece piece = Piece::missing("is empty");
      if (bank == Bank::general) piece = Piece::in_register(x86_64_abi.result_registers[general++]);
      if (bank == Bank::vector) piece = Piece::in_vector_register(vector++);
      pieces.push_back(one_of(std::move(piece), passing.words.size()));
    }
    return Place(space, std::move(pieces));
  }

  bool is_like_integer(const TypePtr& type) const override {
    return classify(type).words == std::vector{Bank::general};
  }

 private:
  Argument allocate(const Passing& passing) {
    const auto wanted = [&](Bank bank) { return static_cast<size_t>(std::ranges::count(passing.words, bank)); };
    if (passing.is_in_memory || general_ + wanted(Bank::general) > x86_64_abi.argument_registers.size() ||
        vector_ + wanted(Bank::vector) > vector_argument_count) {
      return on_stack((passing.size + word_bytes - 1) / word_bytes, passing.alignment / word_bytes);
    }
    Argument argument;
    for (const Bank bank : passing.words) {
      Piece piece = Piece::missing("is empty");
      if (bank == Bank::general) piece = Piece::in_argument(static_cast<int>(general_++));
      if (bank == Bank::vector) piece = Piece::in_vector_register(static_cast<int>(vector_++));
      argument.pieces.push_back(one_of(std::move(piece), passing.words.size()));
    }
    return argument;
  }
};

}  // namespace

std::unique_ptr<Convention> x86_64_convention() {
  return std::make_unique<SystemV>();
}

}  // namespace spile::debuginfo
