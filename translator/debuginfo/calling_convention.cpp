#include "debuginfo/calling_convention.hpp"

#include <algorithm>

#include "abi/probe_state.h"
#include "debuginfo/arch/convention.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

std::unique_ptr<Convention> convention_of(const target::Architecture& architecture) {
  switch (architecture.elf_machine) {
    case EM_AARCH64: return arm64_convention();
    case EM_386: return i386_convention();
    default: return x86_64_convention();
  }
}

Copying copying_at(const TypePtr& given, int depth) {
  const TypePtr type = underlying(given);
  if (depth > max_nesting) return Copying::unknown;
  if (type->kind == Type::Kind::array) return copying_at(type->target(), depth + 1);
  Copying whole = type->copying ? type->copying() : Copying::as_bytes;
  for (const Member& member : type->copying && type->members ? type->members() : std::vector<Member>()) {
    if (whole == Copying::by_code) break;
    if (const Copying part = copying_at(member.type, depth + 1); part != Copying::as_bytes) whole = part;
  }
  return whole;
}

/// Follows a convention for as long as the types leave no doubt.
class Allocator {
 public:
  Allocator(const target::Architecture& architecture, const TypePtr& result)
      : abi_(target::abi_of(architecture)), convention_(convention_of(architecture)) {
    if (!convention_->reserve_for_result(result))
      doubt_ = "belongs to a function that may have a hidden first argument, so its place is not known at the entry";
  }

  Argument next(const TypePtr& type, Structures structures) {
    if (!doubt_.empty()) return {doubt_};
    std::optional<Argument> argument = convention_->next(type);
    const bool is_refused = structures == Structures::refused && underlying(type)->has_members();
    if (!argument || (is_refused && !argument->is_address && !convention_->is_like_integer(type)))
      doubt_ = "follows an argument that is passed by value, so its place is not known at the entry";
    if (is_refused || !argument) return {"is passed by value, and its type does not tell where"};
    return std::move(*argument);
  }

  bool is_in_doubt() const { return !doubt_.empty(); }
  size_t stack_words_used() const { return convention_->stack_words_used(); }
  /// Argument register N is word N, and the words on the stack follow those.
  size_t words_used() const {
    return stack_words_used() > 0 ? abi_.argument_registers.size() + stack_words_used() : convention_->registers_used();
  }

  Place place_in_registers_or_stack(Argument argument, ir::Space space) const {
    if (!argument.why_missing.empty()) return {space, Piece::missing(argument.why_missing)};
    if (argument.first_stack_word) {
      const auto offset =
          static_cast<int64_t>(abi_.bytes_pushed_by_call() + *argument.first_stack_word * abi_.word_bytes);
      argument.pieces = {Piece::in_memory(ir::plus(ir::read_register(abi_.stack_pointer()), offset))};
    }
    for (Piece& piece : argument.pieces) {
      if (piece.kind != Piece::Kind::argument) continue;
      piece.kind = Piece::Kind::machine_register;
      piece.index = abi_.argument_registers[piece.index];
    }
    return place_of(std::move(argument), space);
  }

  Place place_in_saved_words(Argument argument) const {
    if (!argument.why_missing.empty()) return {ir::Space::kernel, Piece::missing(argument.why_missing)};
    for (size_t i = 0; argument.first_stack_word && i < std::min<size_t>(argument.stack_words, STP_MAX_ARGUMENTS);
         i++) {
      const size_t word = abi_.argument_registers.size() + *argument.first_stack_word + i;
      argument.pieces.push_back(one_of(Piece::in_argument(static_cast<int>(word)), argument.stack_words));
    }
    for (Piece& piece : argument.pieces) {
      if (piece.kind != Piece::Kind::argument || --piece.index < STP_MAX_ARGUMENTS) continue;
      piece.kind = Piece::Kind::missing;
      piece.why = "lies beyond the arguments that a tracepoint probe keeps";
    }
    return place_of(std::move(argument), ir::Space::kernel);
  }

 private:
  Place place_of(Argument argument, ir::Space space) const {
    const Place place(space, std::move(argument.pieces));
    return argument.is_address && place.why_missing().empty() ? place.follow(abi_.word_bytes) : place;
  }

  const target::Abi& abi_;
  std::unique_ptr<Convention> convention_;
  std::string doubt_;
};

}  // namespace

Copying copying_of_whole(const TypePtr& type) {
  return copying_at(type, 0);
}

std::vector<Place> places_at_entry(const target::Architecture& architecture, const Signature& signature,
                                   ir::Space space, Structures structures) {
  Allocator allocator(architecture, signature.result);
  std::vector<Place> places;
  places.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters)
    places.push_back(allocator.place_in_registers_or_stack(allocator.next(parameter.type, structures), space));
  return places;
}

std::optional<int64_t> words_on_stack(const target::Architecture& architecture, const Signature& signature) {
  Allocator allocator(architecture, signature.result);
  for (const Parameter& parameter : signature.parameters) allocator.next(parameter.type, Structures::refused);
  if (signature.is_variadic || allocator.is_in_doubt()) return std::nullopt;
  return allocator.stack_words_used();
}

std::optional<uint64_t> stack_offset_of_last(const target::Architecture& architecture, const Signature& signature) {
  Allocator allocator(architecture, signature.result);
  std::optional<size_t> word;
  for (const Parameter& parameter : signature.parameters)
    word = allocator.next(parameter.type, Structures::placed).first_stack_word;
  return word ? std::optional(*word * architecture.word_bytes) : std::nullopt;
}

Place place_of_result(const target::Architecture& architecture, const TypePtr& type, ir::Space space,
                      Structures structures) {
  const bool is_refused = structures == Structures::refused && underlying(type)->has_members();
  const std::optional<Place> place = is_refused ? std::nullopt : convention_of(architecture)->result(type, space);
  return place.value_or(Place(space, Piece::missing("is returned by value, and its type does not tell where")));
}

TracepointArguments places_in_tracepoint(const target::Architecture& architecture, const Signature& callback) {
  Allocator allocator(architecture, void_type());
  TracepointArguments arguments;
  for (const Parameter& parameter : callback.parameters) {
    Argument argument = allocator.next(parameter.type, Structures::placed);
    if (&parameter != callback.parameters.data())
      arguments.places.push_back(allocator.place_in_saved_words(std::move(argument)));
  }
  arguments.word_count = std::clamp(static_cast<int>(allocator.words_used()) - 1, 0, STP_MAX_ARGUMENTS);
  return arguments;
}

}  // namespace spile::debuginfo
