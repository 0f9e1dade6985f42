// Writes BPF instructions, with labels.
#pragma once

#include <linux/bpf.h>

#include <cstdint>
#include <functional>
#include <vector>

namespace spile::staprun::bpf {

class Instructions {
 public:
  using Label = size_t;
  /// A register, or a number of 32 bits.
  struct Operand {
    int32_t value;
    bool is_register = false;
  };
  static Operand in(int source) { return {source, true}; }
  static Operand number(int64_t value) { return {static_cast<int32_t>(value)}; }
  static bool fits(int64_t value) { return value == static_cast<int32_t>(value); }

  size_t size() const { return code_.size(); }
  void put(int code, int to, int from, int64_t offset, int64_t immediate) {
    code_.push_back({static_cast<uint8_t>(code), static_cast<uint8_t>(to), static_cast<uint8_t>(from),
                     static_cast<int16_t>(offset), static_cast<int32_t>(immediate)});
  }

  /// `width` is BPF_ALU for the lower half, which clears the upper.
  void compute(int operation, int to, Operand operand, int width = BPF_ALU64) {
    put_with(width | operation, to, operand);
  }
  void move(int to, int from) {
    if (to != from) compute(BPF_MOV, to, in(from));
  }
  void set(int to, int64_t value);
  /// `kind` is BPF_PSEUDO_MAP_FD, or BPF_PSEUDO_MAP_VALUE with an offset.
  void set_to_map(int to, int kind, int map, int64_t offset = 0);
  void set_to_function(int to, Label function);
  void load(int to, int base, int64_t offset, size_t size = sizeof(uint64_t));
  void store(int base, int64_t offset, Operand value, size_t size = sizeof(uint64_t));
  void atomic(int operation, int base, int64_t offset, int value, size_t size);

  Label new_label();
  void place(Label label) { places_[label] = code_.size(); }
  size_t place_of(Label label) const { return places_[label]; }
  void jump(Label label) { jump_if(BPF_JA, 0, number(0), label); }
  void jump_if(int test, int left, Operand right, Label label);
  void call(Label function);
  void call_kernel(int helper) { put(BPF_JMP | BPF_CALL, 0, 0, 0, helper); }
  void exit() { put(BPF_JMP | BPF_EXIT, 0, 0, 0, 0); }
  /// A binary search for the value in a register, which is taken to be from `first` up to `end`. No case may run on.
  void choose(int value, int64_t first, int64_t end, const std::function<void(int64_t)>& write_case);

  std::vector<bpf_insn> finish();

 private:
  void put_with(int code, int to, Operand operand) {
    put(code | (operand.is_register ? BPF_X : BPF_K), to, operand.is_register ? operand.value : 0, 0,
        operand.is_register ? 0 : operand.value);
  }

  std::vector<bpf_insn> code_;
  std::vector<size_t> places_;
  std::vector<std::pair<size_t, Label>> uses_;
};

}  // namespace spile::staprun::bpf
