// Where the bits of a value are when a probe fires.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "ir/build.hpp"

namespace spile::debuginfo {

class Place;

struct Piece {
  enum class Kind {
    memory,
    machine_register,
    argument,  ///< A word of stp_probe_state.arguments.
    computed,
    vanished_pointer,  ///< The pointer is gone, but what it pointed to is not.
    missing,
  };
  static constexpr uint64_t all = std::numeric_limits<uint64_t>::max();

  static Piece in_memory(ir::Node address) { return {.kind = Kind::memory, .node = std::move(address)}; }
  static Piece in_register(int index) { return {.kind = Kind::machine_register, .index = index}; }
  static Piece in_argument(int index) { return {.kind = Kind::argument, .index = index}; }
  static Piece computed(ir::Node value) { return {.kind = Kind::computed, .node = std::move(value)}; }
  /// The lower half of a vector register.
  static Piece in_vector_register(int number);
  /// `why` follows the variable's name in an error: "is optimised out here".
  static Piece missing(std::string why) { return {.kind = Kind::missing, .why = std::move(why)}; }

  Kind kind = Kind::missing;
  uint64_t bits = all;
  uint64_t skipped_bits = 0;
  ir::Node node;
  int index = 0;
  std::string why;
  std::function<Place()> pointee;
};

/// Thrown where a value cannot be reached. Whoever knows its name turns this into an Error.
struct Unavailable {
  std::string why;
};

constexpr const char* optimised_out = "is optimised out here";

/// A number that raises this error when it is computed.
ir::Node failure(const std::string& message);

/// In a return probe, the number that `value` was when the function was called. Lowering replaces the node.
ir::Node kept_from_entry(ir::Node value);
bool is_kept_from_entry(const ir::Node& node);

/// Pieces laid end to end, and a position in them. Accesses throw Unavailable.
class Place {
 public:
  Place(ir::Space space, std::vector<Piece> pieces) : space_(space), pieces_(std::move(pieces)) {}
  Place(ir::Space space, Piece piece) : space_(space) { pieces_.push_back(std::move(piece)); }

  ir::Space space() const { return space_; }
  /// Why none of it can be read; empty if some can.
  std::string why_missing() const;
  /// Whether none of its first `bits` bits is missing.
  bool covers(uint64_t bits) const;
  bool is_in_memory() const;
  /// The register that it starts in, if it does.
  std::optional<int> first_register() const;
  /// A member or element of what is here.
  Place part_at(uint64_t bit_offset) const;
  /// What the pointer of `size` bytes that is here points to.
  Place follow(uint64_t size) const;

  ir::Node address() const;
  /// At most 64 bits.
  ir::Node read(uint64_t bits, bool is_signed) const;
  ir::Node write(uint64_t bits, bool is_signed, ir::Node value) const;

 private:
  struct Position {
    const Piece* piece;
    uint64_t bit;        ///< In the piece's register or from its address.
    uint64_t bits_left;  ///< In the piece.
  };

  Position position(uint64_t bit_offset) const;
  ir::Node read_from(const Position& at, uint64_t bits, bool is_signed) const;

  ir::Space space_;
  std::vector<Piece> pieces_;
  uint64_t bit_offset_ = 0;
  bool is_part_ = false;
};

}  // namespace spile::debuginfo
