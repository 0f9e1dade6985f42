#include "debuginfo/place.hpp"

#include <algorithm>
#include <bit>

#include "debuginfo/type.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Piece::Kind;

constexpr const char* entry_marker = "@entry";

/// The bytes that one load or store covers.
struct Window {
  uint64_t offset;
  int size;
  uint64_t shift;  ///< Of the wanted bits within it.
};

/// One that reaches no further than the structure around the bits can: exact, or else naturally aligned.
std::optional<Window> window_over(uint64_t bit, uint64_t bits) {
  const uint64_t needed = (bit % byte_bits + bits + byte_bits - 1) / byte_bits;
  if (std::has_single_bit(needed) && needed <= word_bytes)
    return Window{bit / byte_bits, static_cast<int>(needed), bit % byte_bits};
  for (const uint64_t size : {uint64_t{4}, word_bytes}) {
    const uint64_t shift = bit % (size * byte_bits);
    if (shift + bits <= size * byte_bits) return Window{(bit - shift) / byte_bits, static_cast<int>(size), shift};
  }
  return std::nullopt;
}

ir::Node extract(ir::Node value, uint64_t shift, uint64_t bits, bool is_signed) {
  return ir::extract_bits(std::move(value), static_cast<int>(shift), static_cast<int>(bits), is_signed);
}

ir::Node shifted_left(ir::Node value, uint64_t shift) {
  if (shift == 0) return value;
  return ir::binary(BinaryOperator::shift_left, std::move(value), ir::number(static_cast<int64_t>(shift)));
}

/// `old` with `bits` bits from `shift` up replaced.
ir::Node merge(ir::Node old, ir::Node value, uint64_t shift, uint64_t bits) {
  const uint64_t mask = (bits == word_bits ? ~uint64_t{0} : (uint64_t{1} << bits) - 1) << shift;
  return ir::binary(BinaryOperator::bit_or, shifted_left(extract(std::move(value), 0, bits, false), shift),
                    ir::binary(BinaryOperator::bit_and, std::move(old), ir::number(static_cast<int64_t>(~mask))));
}

ir::Node byte_address(const Piece& piece, uint64_t offset) {
  return ir::plus(piece.node, static_cast<int64_t>(offset));
}

ir::Node word_of(const Piece& piece) {
  switch (piece.kind) {
    case Kind::machine_register: return ir::read_register(piece.index);
    case Kind::argument: return ir::read_argument(piece.index);
    case Kind::computed: return piece.node;
    case Kind::vanished_pointer:
      throw Unavailable{"is a pointer that is optimised out here, though -> can still follow it"};
    default: throw Unavailable{piece.why};
  }
}

}  // namespace

ir::Node failure(const std::string& message) {
  return ir::call_native("__missing_value", ir::Type::number, ir::list(ir::string(message)));
}

ir::Node kept_from_entry(ir::Node value) {
  return ir::call_native(entry_marker, ir::Type::number, ir::list(std::move(value)));
}

bool is_kept_from_entry(const ir::Node& node) {
  return node.op == ir::Op::native && node.get<ir::Native>().name == entry_marker;
}

Piece Piece::in_vector_register(int number) {
  return computed(ir::call_native("__vector_register", ir::Type::number, ir::list(ir::number(number))));
}

std::string Place::why_missing() const {
  const bool has_some =
      std::any_of(pieces_.begin(), pieces_.end(), [](const Piece& piece) { return piece.kind != Kind::missing; });
  if (has_some) return {};
  return pieces_.empty() ? optimised_out : pieces_.front().why;
}

bool Place::covers(uint64_t bits) const {
  for (const Piece& piece : pieces_) {
    if (piece.kind == Kind::missing) return false;
    if (piece.bits >= bits) return true;
    bits -= piece.bits;
  }
  return false;
}

bool Place::is_in_memory() const {
  return pieces_.size() == 1 && pieces_.front().kind == Kind::memory;
}

std::optional<int> Place::first_register() const {
  if (pieces_.empty() || pieces_.front().kind != Kind::machine_register) return std::nullopt;
  return pieces_.front().index;
}

Place Place::part_at(uint64_t bit_offset) const {
  Place part = *this;
  part.bit_offset_ += bit_offset;
  part.is_part_ = true;
  return part;
}

Place::Position Place::position(uint64_t bit_offset) const {
  for (const Piece& piece : pieces_) {
    if (bit_offset < piece.bits) return {&piece, bit_offset + piece.skipped_bits, piece.bits - bit_offset};
    bit_offset -= piece.bits;
  }
  throw Unavailable{optimised_out};
}

Place Place::follow(uint64_t size) const {
  const Position at = position(bit_offset_);
  if (at.piece->kind == Kind::vanished_pointer) return at.piece->pointee();
  return {space_, Piece::in_memory(read(size * byte_bits, false))};
}

ir::Node Place::address() const {
  const Position at = position(bit_offset_);
  if (at.piece->kind == Kind::missing) throw Unavailable{at.piece->why};
  if (at.piece->kind != Kind::memory) throw Unavailable{"is not in memory here, so it has no address"};
  return byte_address(*at.piece, at.bit / byte_bits);
}

ir::Node Place::read_from(const Position& at, uint64_t bits, bool is_signed) const {
  if (at.piece->kind != Kind::memory) {
    ir::Node word = word_of(*at.piece);
    if (at.bit + bits > word_bits) throw Unavailable{optimised_out};
    return extract(std::move(word), at.bit, bits, is_signed);
  }
  const Window window = window_over(at.bit, bits).value();
  const bool is_exact = bits == window.size * byte_bits;
  ir::Node loaded = ir::load(space_, byte_address(*at.piece, window.offset), window.size, is_exact && is_signed);
  return is_exact ? loaded : extract(std::move(loaded), window.shift, bits, is_signed);
}

ir::Node Place::read(uint64_t bits, bool is_signed) const {
  std::optional<ir::Node> gathered;
  for (uint64_t done = 0; done < bits;) {
    const Position at = position(bit_offset_ + done);
    uint64_t step = std::min(bits - done, at.bits_left);
    if (at.piece->kind == Kind::memory && !window_over(at.bit, step)) step = word_bits - at.bit % word_bits;
    if (step == bits) return read_from(at, bits, is_signed);
    ir::Node part = shifted_left(read_from(at, step, false), done);
    gathered = gathered ? ir::binary(BinaryOperator::bit_or, std::move(*gathered), std::move(part)) : std::move(part);
    done += step;
  }
  if (!gathered) throw Unavailable{"has no size"};
  return extract(std::move(*gathered), 0, bits, is_signed);
}

ir::Node Place::write(uint64_t bits, bool is_signed, ir::Node value) const {
  const Position at = position(bit_offset_);
  const Piece& piece = *at.piece;
  const std::optional<Window> window = window_over(at.bit, bits);
  if (bits == 0 || bits > at.bits_left || !window)
    throw Unavailable{"is split over several places, so it cannot be written"};

  if (piece.kind == Kind::memory) {
    const ir::Node address = byte_address(piece, window->offset);
    if (bits == window->size * byte_bits) return ir::store(space_, address, window->size, std::move(value));
    ir::Node merged = merge(ir::load(space_, address, window->size, false), std::move(value), window->shift, bits);
    return extract(ir::store(space_, address, window->size, std::move(merged)), window->shift, bits, is_signed);
  }
  ir::Node word = word_of(piece);
  if (piece.kind == Kind::computed)
    throw Unavailable{"is computed here, or in a vector register, so it cannot be written"};
  if (at.bit + bits > word_bits) throw Unavailable{optimised_out};
  if (is_part_ || at.bit != 0) {
    word = merge(std::move(word), std::move(value), at.bit, bits);
  } else {
    // Compiled code may count on a small value being extended through the whole register.
    word = bits == word_bits ? std::move(value) : extract(std::move(value), 0, bits, is_signed);
  }
  ir::Node written = piece.kind == Kind::argument ? ir::write_argument(piece.index, std::move(word))
                                                  : ir::write_register(piece.index, std::move(word));
  return extract(std::move(written), at.bit, bits, is_signed);
}

}  // namespace spile::debuginfo
