#include "staprun/bpf/instructions.hpp"

namespace spile::staprun::bpf {
namespace {

int size_code(size_t size) {
  if (size == sizeof(uint8_t)) return BPF_B;
  if (size == sizeof(uint16_t)) return BPF_H;
  return size == sizeof(uint32_t) ? BPF_W : BPF_DW;
}

constexpr int wide_load = BPF_LD | BPF_DW;
constexpr int half_bits = 32;

}  // namespace

void Instructions::set(int to, int64_t value) {
  if (fits(value)) {
    compute(BPF_MOV, to, number(value));
    return;
  }
  put(wide_load, to, 0, 0, value);
  put(0, 0, 0, 0, value >> half_bits);
}

void Instructions::set_to_map(int to, int kind, int map, int64_t offset) {
  put(wide_load, to, kind, 0, map);
  put(0, 0, 0, 0, offset);
}

void Instructions::set_to_function(int to, Label function) {
  uses_.emplace_back(code_.size(), function);
  put(wide_load, to, BPF_PSEUDO_FUNC, 0, 0);
  put(0, 0, 0, 0, 0);
}

void Instructions::load(int to, int base, int64_t offset, size_t size) {
  put(BPF_LDX | BPF_MEM | size_code(size), to, base, offset, 0);
}

void Instructions::store(int base, int64_t offset, Operand value, size_t size) {
  if (value.is_register) put(BPF_STX | BPF_MEM | size_code(size), base, value.value, offset, 0);
  if (!value.is_register) put(BPF_ST | BPF_MEM | size_code(size), base, 0, offset, value.value);
}

void Instructions::atomic(int operation, int base, int64_t offset, int value, size_t size) {
  put(BPF_STX | BPF_ATOMIC | size_code(size), base, value, offset, operation);
}

Instructions::Label Instructions::new_label() {
  places_.push_back(0);
  return places_.size() - 1;
}

void Instructions::jump_if(int test, int left, Operand right, Label label) {
  uses_.emplace_back(code_.size(), label);
  put_with(BPF_JMP | test, left, right);
}

void Instructions::call(Label function) {
  uses_.emplace_back(code_.size(), function);
  put(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
}

void Instructions::choose(int value, int64_t first, int64_t end, const std::function<void(int64_t)>& write_case) {
  if (end - first == 1) {
    write_case(first);
    return;
  }
  const int64_t middle = first + (end - first) / 2;
  const Label upper = new_label();
  jump_if(BPF_JGE, value, number(middle), upper);
  choose(value, first, middle, write_case);
  place(upper);
  choose(value, middle, end, write_case);
}

std::vector<bpf_insn> Instructions::finish() {
  for (const auto& [at, label] : uses_) {
    bpf_insn& instruction = code_[at];
    const auto distance = static_cast<int32_t>(places_[label] - at - 1);
    const bool is_jump = instruction.code != wide_load && instruction.code != (BPF_JMP | BPF_CALL);
    if (is_jump) instruction.off = static_cast<int16_t>(distance);
    if (!is_jump) instruction.imm = distance;
  }
  return std::move(code_);
}

}  // namespace spile::staprun::bpf
