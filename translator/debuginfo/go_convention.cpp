#include "debuginfo/go_convention.hpp"

#include <algorithm>

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

constexpr int max_depth = 32;

uint64_t aligned(uint64_t offset, uint64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// DWARF gives a function value as the function itself, where Go has a pointer.
uint64_t bytes_of(const TypePtr& type, const target::Abi& abi) {
  return underlying(type)->kind == Kind::function ? abi.word_bytes : size_of(type).value_or(0);
}

uint64_t alignment_of(const TypePtr& given, const target::Abi& abi, int depth = 0) {
  const TypePtr type = underlying(given);
  if (depth > max_depth) return 1;
  if (type->kind == Kind::array) return alignment_of(type->target(), abi, depth + 1);
  if (!type->has_members() || !type->members)
    return std::clamp<uint64_t>(bytes_of(type, abi) / (type->kind == Kind::other ? 2 : 1), 1, abi.word_bytes);
  uint64_t alignment = 1;
  for (const Member& member : type->members())
    alignment = std::max(alignment, alignment_of(member.type, abi, depth + 1));
  return alignment;
}

/// Each number or pointer within a value takes a register of its own.
class Registers {
 public:
  explicit Registers(const target::Abi& abi) : abi_(&abi) {}

  /// Nothing, and none is taken, unless the whole value fits.
  std::optional<std::vector<Piece>> take(const TypePtr& type) {
    Registers trial = *this;
    trial.pieces_.clear();
    trial.bits_ = 0;
    if (bytes_of(type, *abi_) == 0 || !trial.add(type, 0, 0)) return std::nullopt;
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
        append(Piece::in_vector_register(static_cast<int>(vectors_++)), bytes_of(type, *abi_) * byte_bits / parts);
      return vectors_ <= abi_->go_vector_count;
    }
    if (integers_ == abi_->go_registers.size()) return false;
    append(Piece::in_register(abi_->go_registers[integers_++]), bytes_of(type, *abi_) * byte_bits);
    return true;
  }

  const target::Abi* abi_;
  size_t integers_ = 0;
  size_t vectors_ = 0;
  std::vector<Piece> pieces_;
  uint64_t bits_ = 0;
};

/// The caller's frame has the parameters on the stack, then such results, then room to save the other parameters in.
class Layout {
 public:
  Layout(const target::Abi& abi, bool uses_registers) : abi_(&abi), uses_registers_(uses_registers) {}

  std::vector<Place> place(const std::vector<TypePtr>& types, bool are_parameters) {
    Registers registers(*abi_);
    std::vector<Place> places;
    for (const TypePtr& type : types) {
      std::optional<std::vector<Piece>> pieces = uses_registers_ ? registers.take(type) : std::nullopt;
      if (pieces) {
        places.emplace_back(ir::Space::user, std::move(*pieces));
        if (are_parameters) saved_bytes_ = aligned(saved_bytes_, alignment_of(type, *abi_)) + bytes_of(type, *abi_);
        continue;
      }
      stack_bytes_ = aligned(stack_bytes_, alignment_of(type, *abi_));
      // A word for the return address comes first. A return takes it off only if the call pushed it.
      const uint64_t first = abi_->word_bytes - (are_parameters ? 0 : abi_->bytes_pushed_by_call());
      const auto offset = static_cast<int64_t>(first + stack_bytes_);
      places.emplace_back(ir::Space::user,
                          Piece::in_memory(ir::plus(ir::read_register(abi_->stack_pointer()), offset)));
      stack_bytes_ += bytes_of(type, *abi_);
    }
    stack_bytes_ = aligned(stack_bytes_, abi_->word_bytes);
    return places;
  }

  uint64_t bytes() const { return stack_bytes_ + aligned(saved_bytes_, abi_->word_bytes); }

 private:
  const target::Abi* abi_;
  bool uses_registers_;
  uint64_t stack_bytes_ = 0;
  uint64_t saved_bytes_ = 0;
};

}  // namespace

GoPlaces go_places(const target::Abi& abi, const std::vector<TypePtr>& parameters, const std::vector<TypePtr>& results,
                   bool uses_registers) {
  Layout layout(abi, uses_registers);
  GoPlaces places;
  places.parameters = layout.place(parameters, true);
  places.results = layout.place(results, false);
  places.argument_bytes = layout.bytes();
  return places;
}

}  // namespace spile::debuginfo
