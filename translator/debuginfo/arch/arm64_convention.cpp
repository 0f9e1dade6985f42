// AAPCS64, the procedure call standard of arm64.
#include <algorithm>

#include "arch/arm64/registers.h"
#include "debuginfo/arch/convention.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;
using target::arm64_abi;

constexpr size_t vector_argument_count = 8;
constexpr uint64_t pair_bytes = 2 * word_bytes;
constexpr uint64_t most_homogeneous_parts = 4;

/// The numbers, pointers and vectors that a value is made of.
struct Survey {
  bool is_known = true;
  /// Whether they are all floating, or all vectors, of one size.
  bool is_homogeneous = true;
  bool has_vectors = false;
  uint64_t widest = 0;
  /// Where the last one ends.
  uint64_t extent = 0;

  void add_scalar(uint64_t size, uint64_t end, bool suits_vector_register, bool is_vector) {
    if (!suits_vector_register || (widest != 0 && (size != widest || is_vector != has_vectors))) is_homogeneous = false;
    has_vectors = is_vector;
    widest = std::max(widest, size);
    extent = std::max(extent, end);
  }

  void add(const TypePtr& given, uint64_t offset, int depth) {
    const TypePtr type = underlying(given);
    const uint64_t size = size_of(type).value_or(0);
    if (depth > max_nesting || (type->has_members() && !type->members)) {
      is_known = false;
    } else if (type->has_members()) {
      for (const Member& member : type->members()) add(member.type, offset + member.bit_offset / byte_bits, depth + 1);
    } else if (type->kind == Kind::array && type->name == "vector") {
      // Scalable vectors have no size, and compilers differ on those that are shorter than a word.
      if (size < word_bytes) is_known = false;
      add_scalar(std::min(size, pair_bytes), offset + size, size <= pair_bytes, true);
    } else if (type->kind == Kind::array && size == 0) {
      is_homogeneous = false;
    } else if (type->kind == Kind::array) {
      add(type->target(), offset + size - size / type->length.value_or(1), depth + 1);
    } else if (type->kind == Kind::other && type->name.starts_with("complex")) {
      add_scalar(size / 2, offset + size, true, false);
    } else {
      if (size == 0 || type->kind == Kind::other) is_known = false;
      add_scalar(size, offset + size, type->kind == Kind::floating, false);
    }
  }
};

/// How a value of some type travels.
struct Passing {
  bool is_by_address = false;
  uint64_t size = word_bytes;
  /// If not 0, the value is in so many equal parts, each for a vector register of its own.
  size_t vector_parts = 0;
  bool is_aligned_to_pair = false;

  size_t words() const { return (size + word_bytes - 1) / word_bytes; }
};

std::optional<Passing> classify(const TypePtr& type) {
  const Copying copying = copying_of_whole(type);
  if (copying == Copying::by_code) return Passing{.is_by_address = true};
  Survey parts;
  parts.add(type, 0, 0);
  const uint64_t size = size_of(type).value_or(0);
  if (size > most_homogeneous_parts * pair_bytes) return Passing{.is_by_address = true};
  if (copying == Copying::unknown || !parts.is_known) return std::nullopt;
  const bool is_aligned_to_pair = parts.widest == pair_bytes;
  if (parts.is_homogeneous && parts.widest != 0 && parts.extent == size &&
      size <= most_homogeneous_parts * parts.widest)
    return Passing{false, size, size / parts.widest, is_aligned_to_pair};
  if (size > pair_bytes) return Passing{.is_by_address = true};
  // A word of padding comes from an attribute, which counts on a member and does not on the whole.
  if (size == pair_bytes && parts.extent <= word_bytes) return std::nullopt;
  return Passing{false, size, 0, is_aligned_to_pair};
}

std::vector<Piece> in_vector_registers(const Passing& passing, size_t first) {
  const uint64_t bits = passing.size / passing.vector_parts * byte_bits;
  std::vector<Piece> pieces;
  for (size_t i = 0; i < passing.vector_parts; i++)
    pieces.push_back(one_of(Piece::in_vector_register(static_cast<int>(first + i)), passing.vector_parts, bits));
  return pieces;
}

class Aapcs64 : public Convention {
 public:
  /// The address for a large result has a register to itself.
  bool reserve_for_result(const TypePtr& /*type*/) override { return true; }

  std::optional<Argument> next(const TypePtr& type) override {
    const std::optional<Passing> passing = classify(type);
    if (!passing) return std::nullopt;
    Argument argument = passing->vector_parts > 0 ? allocate_vectors(*passing) : allocate_words(*passing);
    argument.is_address = passing->is_by_address;
    return argument;
  }

  std::optional<Place> result(const TypePtr& type, ir::Space space) const override {
    const std::optional<Passing> passing = classify(type);
    if (!passing) return std::nullopt;
    // The function need not keep x8, or give the address back.
    if (passing->is_by_address) return Place(space, Piece::in_memory(kept_from_entry(ir::read_register(STP_X8))));
    if (passing->vector_parts > 0) return Place(space, in_vector_registers(*passing, 0));
    std::vector<Piece> pieces;
    for (size_t i = 0; i < passing->words(); i++)
      pieces.push_back(one_of(Piece::in_register(arm64_abi.result_registers[i]), passing->words()));
    return Place(space, std::move(pieces));
  }

  bool is_like_integer(const TypePtr& type) const override {
    const std::optional<Passing> passing = classify(type);
    return passing && passing->vector_parts == 0 && passing->words() == 1;
  }

 private:
  /// Once a value has not fitted, no later one goes back to the registers that it left.
  Argument allocate_vectors(const Passing& passing) {
    const size_t first = vector_;
    vector_ = std::min(first + passing.vector_parts, vector_argument_count);
    if (first + passing.vector_parts > vector_) return on_stack(passing.words(), passing.is_aligned_to_pair ? 2 : 1);
    return {.pieces = in_vector_registers(passing, first)};
  }

  Argument allocate_words(const Passing& passing) {
    const size_t first = general_ + (passing.is_aligned_to_pair ? general_ % 2 : 0);
    general_ = std::min(first + passing.words(), arm64_abi.argument_registers.size());
    if (first + passing.words() > general_) return on_stack(passing.words(), passing.is_aligned_to_pair ? 2 : 1);
    Argument argument;
    for (size_t i = first; i < general_; i++)
      argument.pieces.push_back(one_of(Piece::in_argument(static_cast<int>(i)), passing.words()));
    return argument;
  }
};

}  // namespace

std::unique_ptr<Convention> arm64_convention() {
  return std::make_unique<Aapcs64>();
}

}  // namespace spile::debuginfo
