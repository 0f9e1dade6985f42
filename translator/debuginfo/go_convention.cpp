#include "debuginfo/go_convention.hpp"

#include <algorithm>
#include <array>

#include "arch/x86_64/registers.h"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

constexpr std::array<int, 9> integer_registers = {STP_RAX, STP_RBX, STP_RCX, STP_RDI, STP_RSI,
                                                  STP_R8,  STP_R9,  STP_R10, STP_R11};
constexpr size_t vector_register_count = 15;
constexpr int max_depth = 32;

uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// DWARF gives a function value as the function itself, where Go has a pointer.
uint64_t bytes_of(const TypePtr& type) {
  return underlying(type)->kind == Kind::function ? word_bytes : size_of(type).value_or(0);
}

uint64_t alignment_of(const TypePtr& given, int depth = 0) {
  const TypePtr type = underlying(given);
  if (depth > max_depth) return 1;
  if (type->kind == Kind::array) return alignment_of(type->target(), depth + 1);
  if (type->kind == Kind::other) return std::max<uint64_t>(bytes_of(type) / 2, 1);
  if (!type->has_members() || !type->members) return std::max<uint64_t>(bytes_of(type), 1);
  uint64_t alignment = 1;
  for (const Member& member : type->members()) alignment = std::max(alignment, alignment_of(member.type, depth + 1));
  return alignment;
}

/// Each number or pointer within a value takes a register of its own.
class Registers {
 public:
  /// Nothing, and none is taken, unless the whole value fits.
  std::optional<std::vector<Piece>> take(const TypePtr& type) {
    Registers trial = *this;
    trial.pieces_.clear();
    trial.bits_ = 0;
    if (bytes_of(type) == 0 || !trial.add(type, 0, 0)) return std::nullopt;
    *this = trial;
    return pieces_;
  }

 private:
  void append(Piece piece, uint64_t bits) {
    piece.bits = bits;
    pieces_.push_back(std::move(piece));
    bits_ += bits;
  }

  bool add(const TypePtr& given, uint64_t bit_offset, int depth) {
    const TypePtr type = underlying(given);
    if (depth > max_depth) return false;
    if (type->kind == Kind::array)
      return type->length.value_or(0) == 0 || (type->length == 1 && add(type->target(), bit_offset, depth + 1));
    if (type->has_members()) {
      const std::vector<Member> members = type->members ? type->members() : std::vector<Member>();
      return std::all_of(members.begin(), members.end(), [&](const Member& member) {
        return add(member.type, bit_offset + member.bit_offset, depth + 1);
      });
    }
    if (bit_offset > bits_) append(Piece::missing("is padding"), bit_offset - bits_);
    if (type->kind == Kind::floating || type->kind == Kind::other) {
      // The other kind is a complex number.
      const uint64_t parts = type->kind == Kind::floating ? 1 : 2;
      for (uint64_t i = 0; i < parts; i++)
        append(Piece::in_vector_register(static_cast<int>(vectors_++)), bytes_of(type) * byte_bits / parts);
      return vectors_ <= vector_register_count;
    }
    if (integers_ == integer_registers.size()) return false;
    append(Piece::in_register(integer_registers.at(integers_++)), bytes_of(type) * byte_bits);
    return true;
  }

  size_t integers_ = 0;
  size_t vectors_ = 0;
  std::vector<Piece> pieces_;
  uint64_t bits_ = 0;
};

/// The caller's frame has the parameters on the stack, then such results, then room to save the other parameters in.
class Layout {
 public:
  explicit Layout(bool uses_registers) : uses_registers_(uses_registers) {}

  std::vector<Place> place(const std::vector<TypePtr>& types, bool are_parameters) {
    Registers registers;
    std::vector<Place> places;
    for (const TypePtr& type : types) {
      std::optional<std::vector<Piece>> pieces = uses_registers_ ? registers.take(type) : std::nullopt;
      if (pieces) {
        places.emplace_back(ir::Space::user, std::move(*pieces));
        if (are_parameters) saved_bytes_ = aligned(saved_bytes_, alignment_of(type)) + bytes_of(type);
        continue;
      }
      stack_bytes_ = aligned(stack_bytes_, alignment_of(type));
      const auto offset = static_cast<int64_t>(stack_bytes_ + (are_parameters ? word_bytes : 0));
      places.emplace_back(ir::Space::user, Piece::in_memory(ir::plus(ir::read_register(STP_RSP), offset)));
      stack_bytes_ += bytes_of(type);
    }
    stack_bytes_ = aligned(stack_bytes_, word_bytes);
    return places;
  }

  uint64_t bytes() const { return stack_bytes_ + aligned(saved_bytes_, word_bytes); }

 private:
  bool uses_registers_;
  uint64_t stack_bytes_ = 0;
  uint64_t saved_bytes_ = 0;
};

}  // namespace

GoPlaces go_places(const std::vector<TypePtr>& parameters, const std::vector<TypePtr>& results, bool uses_registers) {
  Layout layout(uses_registers);
  GoPlaces places;
  places.parameters = layout.place(parameters, true);
  places.results = layout.place(results, false);
  places.argument_bytes = layout.bytes();
  return places;
}

}  // namespace spile::debuginfo
