// One chunk of portable code as a BPF function, which takes a runner's address and a piece, and gives the next piece.
#pragma once

#include <map>
#include <optional>

#include "staprun/bpf/instructions.hpp"
#include "staprun/bpf/pieces.hpp"

namespace spile::staprun::bpf {

/// The maps that a program uses.
struct Memory {
  int heap, output, messages, symbol_format;
  uint64_t mask;
  /// Whether the processor may reorder one CPU's loads, or its stores.
  bool is_weakly_ordered;
};

/// Makes `pointer` point into the heap, at the address in another register, which is masked.
void point_into_heap(Instructions& out, const Memory& memory, int pointer, int address, size_t alignment = 1);
/// Turns the arguments in r1 to r5 into what the helper takes, and calls it. It uses r9.
void call_helper(Instructions& out, const Memory& memory, const portable::Helper& helper);

class ChunkWriter {
 public:
  /// `labels` are those of the code's own labels.
  ChunkWriter(Instructions& out, const Memory& memory, const Pieces& pieces,
              const std::vector<Instructions::Label>& labels)
      : out_(out), memory_(memory), pieces_(pieces), labels_(labels) {}

  void write(size_t chunk);

 private:
  using Register = portable::Register;
  using Step = portable::Instruction;

  void write_step(const Step& step, size_t place);
  int read(Register number, int scratch);
  Instructions::Operand second_operand(const Step& step);
  int place_for(Register number) const;
  void write_back(Register number, int from);
  std::pair<int, int64_t> reach(Register base, int64_t offset);
  void extend_sign(int value, size_t size);
  void arithmetic(const Step& step);
  void set_if(const Step& step);
  void atomic(const Step& step, size_t place);
  void helper(const Step& step, size_t place);
  void go_to(int64_t label, size_t from);
  void leave_for(int64_t label);
  void save(LiveSet live);

  Instructions& out_;
  const Memory& memory_;
  const Pieces& pieces_;
  const std::vector<Instructions::Label>& labels_;
  /// The ways out for branches, by the labels that they lead to.
  std::map<int64_t, Instructions::Label> exits_;
  /// What r8 has a copy of, and what r9 points to, since the last label.
  std::optional<Register> in_scratch_, pointed_to_;
};

}  // namespace spile::staprun::bpf
