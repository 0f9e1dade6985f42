// The System V convention of 32-bit x86, which has every argument on the stack.
#include <algorithm>

#include "debuginfo/arch/convention.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;
using target::i386_abi;

constexpr uint64_t slot_bytes = sizeof(uint32_t);
constexpr uint64_t quadruple_bytes = 16;

/// Vectors and 128-bit floating point are aligned or put in registers as the compiler's options say.
bool has_rules_of_its_own(const TypePtr& given, int depth) {
  const TypePtr type = underlying(given);
  if (depth > max_nesting) return true;
  if (type->kind == Kind::array)
    return depth == 0 || type->name == "vector" || has_rules_of_its_own(type->target(), depth + 1);
  if (!type->has_members()) return type->kind == Kind::floating && type->size >= quadruple_bytes;
  return !type->members || std::ranges::any_of(type->members(), [&](const Member& member) {
    return has_rules_of_its_own(member.type, depth + 1);
  });
}

/// Compilers differ on whether a C++ class with no data takes room among the arguments.
bool is_empty(const TypePtr& given, int depth) {
  const TypePtr type = underlying(given);
  return type->members && depth < max_nesting &&
         std::ranges::all_of(type->members(), [&](const Member& member) { return is_empty(member.type, depth + 1); });
}

class StackConvention : public Convention {
 public:
  bool reserve_for_result(const TypePtr& given) override {
    const TypePtr type = underlying(given);
    // The caller passes the address for any structure as a hidden first argument.
    if (type->has_members() || (type->kind == Kind::floating && type->size >= quadruple_bytes)) stack_ = 1;
    return type->kind != Kind::other && type->kind != Kind::array;
  }

  std::optional<Argument> next(const TypePtr& type) override {
    const Copying copying = copying_of_whole(type);
    const uint64_t size = copying == Copying::by_code ? slot_bytes : size_of(type).value_or(0);
    if (copying != Copying::by_code &&
        (copying == Copying::unknown || size == 0 || has_rules_of_its_own(type, 0) || is_empty(type, 0))) {
      return std::nullopt;
    }
    Argument argument = on_stack((size + slot_bytes - 1) / slot_bytes, 1);
    argument.is_address = copying == Copying::by_code;
    return argument;
  }

  std::optional<Place> result(const TypePtr& given, ir::Space space) const override {
    const TypePtr type = underlying(given);
    if (type->kind == Kind::other || type->kind == Kind::array) return std::nullopt;
    if (type->kind == Kind::floating)
      return Place(space, Piece::missing("is returned in a register of x87, which a probe cannot read"));
    const Place lower(space, Piece::in_register(i386_abi.result_registers[0]));
    if (type->has_members()) return lower.follow(slot_bytes);
    if (type->size <= slot_bytes) return lower;
    std::vector<Piece> halves;
    for (const int index : i386_abi.result_registers)
      halves.push_back(one_of(Piece::in_register(index), 2, slot_bytes * byte_bits));
    return Place(space, std::move(halves));
  }

  bool is_like_integer(const TypePtr& type) const override { return size_of(type) == slot_bytes; }
};

}  // namespace

std::unique_ptr<Convention> i386_convention() {
  return std::make_unique<StackConvention>();
}

}  // namespace spile::debuginfo
