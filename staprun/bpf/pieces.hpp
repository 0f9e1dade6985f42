// Cuts flat code so that no BPF function of it has a loop or a call.
//
// The code is split into chunks, each one BPF function. Control moves forwards within a chunk by jumps. Any other move
// leaves the function with the number of the piece that is next, and one loop calls the chunk that has that piece.
#pragma once

#include "staprun/bpf/flatten.hpp"

namespace spile::staprun::bpf {

/// A bit for each of a0 to a5, which are kept in BPF's own registers.
using LiveSet = unsigned;
constexpr int registers_in_hand = 6;

/// A piece's number is its chunk's, shifted, and then its own from `first_piece`. Those below are no piece.
constexpr int chunk_shift = 16;
constexpr int64_t hit_is_over = 0, hit_needs_context = 1, first_piece = 2;

class Pieces {
 public:
  struct Chunk {
    size_t start, end;
    std::vector<int64_t> entries;  ///< Labels, by their pieces.
  };

  explicit Pieces(const FlatCode& flat);

  const std::vector<portable::Instruction>& code() const { return code_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  size_t label_count() const { return places_.size(); }
  bool is_plain_jump(size_t from, int64_t label) const;
  int64_t piece_at(int64_t label) const { return pieces_[label]; }
  LiveSet live_at(int64_t label) const { return live_[places_[label]]; }
  LiveSet live_before(size_t place) const { return live_[place]; }

 private:
  void split(const FlatCode& flat);
  void add_entry(int64_t label);
  void find_live_registers();
  LiveSet live_from(size_t place) const;

  std::vector<portable::Instruction> code_;
  std::vector<Chunk> chunks_;
  std::vector<size_t> places_, chunk_of_;
  std::vector<int64_t> pieces_;
  std::vector<LiveSet> live_;
};

}  // namespace spile::staprun::bpf
