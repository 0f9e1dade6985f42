// Shorthand for writing portable code.
#pragma once

#include "portable/code.hpp"

namespace spile::bpf {

using portable::Condition;
using portable::Register;
namespace reg = portable::reg;

class Assembler {
 public:
  using Code = portable::Op;

  explicit Assembler(portable::Function& function) : function_(function) {}

  void put(const portable::Instruction& instruction) { function_.code.push_back(instruction); }
  void constant(Register d, int64_t number) { put({.op = Code::constant, .d = d, .number = number}); }
  void unary(Code op, Register d, Register a) { put({.op = op, .d = d, .a = a}); }
  void binary(Code op, Register d, Register a, Register b) { put({.op = op, .d = d, .a = a, .b = b}); }
  void with_number(Code op, Register d, Register a, int64_t number) {
    put({.op = op, .d = d, .a = a, .b = reg::immediate, .number = number});
  }
  void load(Register d, Register base, int64_t offset, uint8_t size = sizeof(uint64_t), bool is_signed = false) {
    put({.op = Code::load, .d = d, .a = base, .size = size, .is_signed = is_signed, .number = offset});
  }
  void store(Register base, int64_t offset, Register value, uint8_t size = sizeof(uint64_t)) {
    put({.op = Code::store, .a = base, .b = value, .size = size, .number = offset});
  }
  void set_if(Condition condition, Register d, Register a, Register b) {
    put({.op = Code::set_if, .d = d, .a = a, .b = b, .condition = condition});
  }

  int64_t new_label() { return function_.new_label(); }
  void label(int64_t label) { put({.op = Code::label, .target = label}); }
  void jump(int64_t label) { put({.op = Code::jump, .target = label}); }
  void branch(Condition condition, Register a, Register b, int64_t label) {
    put({.op = Code::branch, .a = a, .b = b, .condition = condition, .target = label});
  }

  /// As C's / or % on signed numbers, but that it wraps. `op` is divide or remainder.
  void divide_signed(Code op, Register d, Register a, Register b);

 private:
  portable::Function& function_;
};

inline void Assembler::divide_signed(Code op, Register d, Register a, Register b) {
  constexpr Register left = reg::first_extra, right = left + 1, left_sign = left + 2, right_sign = left + 3;
  constexpr int sign_bit = 63;
  const auto apply_sign = [this](Register result, Register value, Register sign) {
    binary(Code::bit_xor, result, value, sign);
    binary(Code::subtract, result, result, sign);
  };
  with_number(Code::shift_right_signed, left_sign, a, sign_bit);
  with_number(Code::shift_right_signed, right_sign, b, sign_bit);
  apply_sign(left, a, left_sign);
  apply_sign(right, b, right_sign);
  binary(op, d, left, right);
  if (op == Code::divide) binary(Code::bit_xor, left_sign, left_sign, right_sign);
  apply_sign(d, d, left_sign);
}

}  // namespace spile::bpf
