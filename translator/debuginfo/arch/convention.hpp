// What each architecture's calling convention decides. calling_convention.cpp makes places of it.
#pragma once

#include "debuginfo/calling_convention.hpp"

namespace spile::debuginfo {

constexpr int max_nesting = 32;

/// Where one argument travels: in registers, or else on the stack.
struct Argument {
  std::string why_missing;
  /// One of the kind `argument` counts the registers that take integer arguments.
  std::vector<Piece> pieces;
  std::optional<size_t> first_stack_word;
  size_t stack_words = 0;
  bool is_address = false;  ///< All that is of a pointer to it.
};

/// Deals out the places of one call, from left to right.
class Convention {
 public:
  virtual ~Convention() = default;

  /// Comes before the arguments. False if it is not known whether the result moves them.
  virtual bool reserve_for_result(const TypePtr& type) = 0;
  /// Nothing if the type does not tell.
  virtual std::optional<Argument> next(const TypePtr& type) = 0;
  /// Just after the return. Nothing if the type does not tell.
  virtual std::optional<Place> result(const TypePtr& type, ir::Space space) const = 0;
  /// Whether a structure goes where an integer would, which no packing or alignment can change.
  virtual bool is_like_integer(const TypePtr& type) const = 0;

  size_t registers_used() const { return general_; }
  size_t stack_words_used() const { return stack_; }

 protected:
  /// `alignment` is in words too.
  Argument on_stack(size_t words, size_t alignment) {
    const size_t first = (stack_ + alignment - 1) / alignment * alignment;
    stack_ = first + words;
    return {.first_stack_word = first, .stack_words = words};
  }

  size_t general_ = 0;
  size_t vector_ = 0;
  size_t stack_ = 0;
};

/// The piece as one of `count`, each of which holds `bits` of a value.
inline Piece one_of(Piece piece, size_t count, uint64_t bits = word_bits) {
  if (count > 1) piece.bits = bits;
  return piece;
}

/// That of a C++ class with all its members and bases.
Copying copying_of_whole(const TypePtr& type);

std::unique_ptr<Convention> x86_64_convention();
std::unique_ptr<Convention> i386_convention();
std::unique_ptr<Convention> arm64_convention();

}  // namespace spile::debuginfo
