#include "debuginfo/calling_convention.hpp"

#include <algorithm>
#include <array>

#include "abi/probe_state.h"
#include "arch/x86_64/registers.h"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

constexpr std::array<int, 6> argument_registers = {STP_CALL_REGISTERS};
constexpr std::array<int, 2> result_registers = {STP_RAX, STP_RDX};
constexpr size_t vector_argument_count = 8;
constexpr uint64_t max_size_in_registers = 2 * word_bytes;
constexpr int max_depth = 32;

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
  if (!size || depth > max_depth || type->kind == Kind::other || (type->kind == Kind::floating && *size > word_bytes) ||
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

/// A word's home: argument register N is word N, and the words on the stack follow those six.
struct Argument {
  std::string why_missing;
  std::vector<Piece> pieces;  ///< Their indices are such words.
  std::optional<size_t> first_stack_word;
  size_t stack_words = 0;
  bool is_address = false;  ///< All that is of a pointer to it.
};

Piece one_word(Piece piece, size_t word_count) {
  if (word_count > 1) piece.bits = word_bits;
  return piece;
}

class Allocator {
 public:
  explicit Allocator(const TypePtr& result) {
    const Passing passing = classify(result);
    // The caller passes the address for a large result as a hidden first argument.
    if (passing.is_in_memory) general_ = 1;
    if (!passing.is_known && !passing.is_in_memory && underlying(result)->has_members()) {
      doubt_ = "belongs to a function that may have a hidden first argument, so its place is not known at the entry";
    }
  }

  Argument next(const TypePtr& type, Structures structures) {
    if (!doubt_.empty()) return {doubt_};
    const Passing passing = classify(type);
    if (passing.is_by_address) {
      Argument pointer = allocate(classify(pointer_to(type)));
      pointer.is_address = true;
      return pointer;
    }
    const bool is_refused = structures == Structures::refused && underlying(type)->has_members();
    if (!passing.is_known || (is_refused && passing.words != std::vector{Bank::general})) {
      doubt_ = "follows an argument that is passed by value, so its place is not known at the entry";
    }
    Argument argument = allocate(passing);
    if (is_refused || !passing.is_known) return {"is passed by value, and its type does not tell where"};
    return argument;
  }

  bool is_in_doubt() const { return !doubt_.empty(); }
  size_t words_used() const { return stack_ > 0 ? argument_registers.size() + stack_ : general_; }

 private:
  Argument allocate(const Passing& passing) {
    const auto wanted = [&](Bank bank) {
      return static_cast<size_t>(std::count(passing.words.begin(), passing.words.end(), bank));
    };
    Argument argument;
    if (passing.is_in_memory || general_ + wanted(Bank::general) > argument_registers.size() ||
        vector_ + wanted(Bank::vector) > vector_argument_count) {
      if (passing.alignment > word_bytes) stack_ += stack_ % 2;
      argument.first_stack_word = argument_registers.size() + stack_;
      argument.stack_words = (passing.size + word_bytes - 1) / word_bytes;
      stack_ += argument.stack_words;
      return argument;
    }
    for (const Bank bank : passing.words) {
      Piece piece = Piece::missing("is empty");
      if (bank == Bank::general) piece = Piece::in_argument(static_cast<int>(general_++));
      if (bank == Bank::vector) piece = Piece::in_vector_register(static_cast<int>(vector_++));
      argument.pieces.push_back(one_word(std::move(piece), passing.words.size()));
    }
    return argument;
  }

  size_t general_ = 0;
  size_t vector_ = 0;
  size_t stack_ = 0;
  std::string doubt_;
};

Place place_in_registers_or_stack(Argument argument, ir::Space space) {
  if (!argument.why_missing.empty()) return {space, Piece::missing(argument.why_missing)};
  if (argument.first_stack_word) {
    // The return address comes first.
    const size_t word = *argument.first_stack_word - argument_registers.size() + 1;
    return {space, Piece::in_memory(ir::plus(ir::read_register(STP_RSP), static_cast<int64_t>(word * word_bytes)))};
  }
  for (Piece& piece : argument.pieces) {
    if (piece.kind != Piece::Kind::argument) continue;
    piece.kind = Piece::Kind::machine_register;
    piece.index = argument_registers.at(piece.index);
  }
  return {space, std::move(argument.pieces)};
}

Place place_in_saved_words(Argument argument) {
  if (!argument.why_missing.empty()) return {ir::Space::kernel, Piece::missing(argument.why_missing)};
  for (size_t i = 0; argument.first_stack_word && i < std::min<size_t>(argument.stack_words, STP_MAX_ARGUMENTS); i++) {
    argument.pieces.push_back(
        one_word(Piece::in_argument(static_cast<int>(*argument.first_stack_word + i)), argument.stack_words));
  }
  for (Piece& piece : argument.pieces) {
    if (piece.kind != Piece::Kind::argument || --piece.index < STP_MAX_ARGUMENTS) continue;
    piece.kind = Piece::Kind::missing;
    piece.why = "lies beyond the arguments that a tracepoint probe keeps";
  }
  return {ir::Space::kernel, std::move(argument.pieces)};
}

}  // namespace

std::vector<Place> places_at_entry(const Signature& signature, ir::Space space, Structures structures) {
  Allocator allocator(signature.result);
  std::vector<Place> places;
  places.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters) {
    const Argument argument = allocator.next(parameter.type, structures);
    const Place place = place_in_registers_or_stack(argument, space);
    places.push_back(argument.is_address ? place.follow() : place);
  }
  return places;
}

std::optional<int64_t> words_on_stack(const Signature& signature) {
  Allocator allocator(signature.result);
  for (const Parameter& parameter : signature.parameters) allocator.next(parameter.type, Structures::refused);
  if (signature.is_variadic || allocator.is_in_doubt()) return std::nullopt;
  return std::max(allocator.words_used(), argument_registers.size()) - argument_registers.size();
}

Place place_of_result(const TypePtr& type, ir::Space space, Structures structures) {
  const Passing passing = classify(type);
  const bool has_members = underlying(type)->has_members();
  const bool is_in_memory = has_members && passing.size > max_size_in_registers;
  if ((has_members && structures == Structures::refused) || (!passing.is_known && !is_in_memory)) {
    return {space, Piece::missing("is returned by value, and its type does not tell where")};
  }
  if (passing.is_in_memory) return {space, Piece::in_memory(ir::read_register(STP_RAX))};
  std::vector<Piece> pieces;
  size_t general = 0;
  int vector = 0;
  for (const Bank bank : passing.words) {
    Piece piece = Piece::missing("is empty");
    if (bank == Bank::general) piece = Piece::in_register(result_registers.at(general++));
    if (bank == Bank::vector) piece = Piece::in_vector_register(vector++);
    pieces.push_back(one_word(std::move(piece), passing.words.size()));
  }
  return {space, std::move(pieces)};
}

TracepointArguments places_in_tracepoint(const Signature& callback) {
  Allocator allocator(void_type());
  TracepointArguments arguments;
  for (const Parameter& parameter : callback.parameters) {
    Argument argument = allocator.next(parameter.type, Structures::placed);
    if (&parameter != callback.parameters.data()) arguments.places.push_back(place_in_saved_words(std::move(argument)));
  }
  arguments.word_count = std::clamp(static_cast<int>(allocator.words_used()) - 1, 0, STP_MAX_ARGUMENTS);
  return arguments;
}

}  // namespace spile::debuginfo
