#include "bpf/riscv.hpp"

#include <fmt/core.h>

#include <cstring>
#include <tuple>

#include "base/diagnostics.hpp"
#include "bpf/assembler.hpp"

namespace spile::bpf {
namespace {

using Code = portable::Op;

enum Opcode : uint32_t {
  loads = 0x03,
  fences = 0x0f,
  with_immediate = 0x13,
  add_to_pc = 0x17,
  word_with_immediate = 0x1b,
  stores = 0x23,
  atomics = 0x2f,
  with_register = 0x33,
  upper_immediate = 0x37,
  word_with_register = 0x3b,
  branches = 0x63,
  jump_to_register = 0x67,
  jump_and_link = 0x6f,
  system = 0x73,
};

constexpr Register x = reg::first_extra, y = x + 1, z = x + 2, w = x + 3;
/// What the last "load reserved" read. The store that follows it becomes a compare-and-swap.
constexpr Register reserved = x + 4, callee = x + 5;
constexpr int word_bits = 32;

class Word {
 public:
  explicit Word(uint32_t bits) : bits_(bits) {}

  uint32_t bits(int high, int low) const { return bits_ << (31 - high) >> (31 - high + low); }
  /// The top bit, as the sign of a number in which it is bit `place`.
  int64_t sign(int place) const { return -(int64_t{bits(31, 31)} << place); }

  Opcode opcode() const { return static_cast<Opcode>(bits(6, 0)); }
  Register d() const { return bits(11, 7); }
  Register a() const { return bits(19, 15); }
  Register b() const { return bits(24, 20); }
  uint32_t variant() const { return bits(14, 12); }
  bool is_alternate() const { return bits(30, 30) != 0; }
  bool multiplies() const { return bits(31, 25) == 1; }
  int64_t immediate() const { return sign(11) + bits(30, 20); }
  int64_t store_offset() const { return sign(11) + (bits(30, 25) << 5) + bits(11, 7); }
  int64_t upper() const { return sign(31) + (bits(30, 12) << 12); }
  int64_t branch_distance() const { return sign(12) + (bits(7, 7) << 11) + (bits(30, 25) << 5) + (bits(11, 8) << 1); }
  int64_t jump_distance() const { return sign(20) + (bits(19, 12) << 12) + (bits(20, 20) << 11) + (bits(30, 21) << 1); }

 private:
  uint32_t bits_;
};

class Lifter : Assembler {
 public:
  Lifter(std::string_view code, const std::map<uint64_t, Reference>& references, portable::Function& function)
      : Assembler(function), code_(code), references_(references), name_(function.name) {}

  void run() {
    for (at_ = 0; at_ < code_.size(); at_ += sizeof(uint32_t)) {
      if (const std::optional<int64_t> place = destination(); place && !labels_.contains(*place))
        labels_[*place] = new_label();
    }
    for (at_ = 0; at_ < code_.size(); at_ += sizeof(uint32_t)) {
      if (const auto here = labels_.find(static_cast<int64_t>(at_)); here != labels_.end()) label(here->second);
      lift(word());
    }
    // Past the end is where clang sends what cannot happen.
    if (const auto end = labels_.find(static_cast<int64_t>(at_)); end != labels_.end()) label(end->second);
    put({.op = Code::halt});
  }

 private:
  Word word() const {
    uint32_t bits = 0;
    std::memcpy(&bits, code_.data() + at_, sizeof bits);
    return Word(bits);
  }

  const Reference* reference() const {
    const auto found = references_.find(at_);
    return found == references_.end() ? nullptr : &found->second;
  }

  std::optional<int64_t> destination() const {
    const Word jump = word();
    if (jump.opcode() != branches && jump.opcode() != jump_and_link) return std::nullopt;
    if (reference()) return reference()->value;
    return static_cast<int64_t>(at_) + (jump.opcode() == branches ? jump.branch_distance() : jump.jump_distance());
  }

  [[noreturn]] void refuse() const {
    throw Error("no-runtime", fmt::format("the runtime for BPF has an unexpected instruction at {}+{:#x}", name_, at_),
                "build Spile again, with a compiler that it has been tested with");
  }

  void lift(Word word) {
    switch (word.opcode()) {
      case upper_immediate:
        // With a symbol, the instruction that takes the lower half is given the whole address.
        if (!reference()) constant(word.d(), word.upper());
        break;
      case add_to_pc: call(); break;
      case jump_to_register: jump_through(word); break;
      case jump_and_link: jump(labels_.at(destination().value_or(0))); break;
      case branches: conditional(word); break;
      case loads:
      case stores: access(word); break;
      case with_immediate:
      case with_register: arithmetic(word); break;
      case word_with_immediate:
      case word_with_register: word_arithmetic(word); break;
      case atomics: atomic(word); break;
      case fences: put({.op = Code::fence}); break;
      case system: put({.op = Code::halt}); break;
      default: refuse();
    }
  }

  /// It takes two instructions, of which the second says whether it returns here.
  void call() {
    if (!reference()) refuse();
    const auto [kind, value] = *reference();
    at_ += sizeof(uint32_t);
    const bool is_tail = word().d() == reg::zero;
    if (kind == Reference::Kind::function) {
      put({.op = is_tail ? Code::tail_call : Code::call, .target = value});
      return;
    }
    put({.op = kind == Reference::Kind::helper ? Code::helper : Code::halt, .target = value});
    if (is_tail) put({.op = Code::leave});
  }

  void jump_through(Word word) {
    if (word.d() == reg::zero && word.a() == reg::link) {
      put({.op = Code::leave});
      return;
    }
    unary(Code::move, callee, word.a());
    constexpr int frame = 16;
    const bool is_tail = word.d() == reg::zero;
    if (is_tail) {
      with_number(Code::add, reg::stack, reg::stack, -frame);
      store(reg::stack, 0, reg::link);
    }
    put({.op = Code::call_indirect, .a = callee});
    if (!is_tail) return;
    load(reg::link, reg::stack, 0);
    with_number(Code::add, reg::stack, reg::stack, frame);
    put({.op = Code::leave});
  }

  void conditional(Word word) {
    constexpr std::array conditions{Condition::equal, Condition::unequal,  Condition::equal, Condition::equal,
                                    Condition::less,  Condition::at_least, Condition::below, Condition::not_below};
    branch(conditions.at(word.variant()), word.a(), word.b(), labels_.at(destination().value_or(0)));
  }

  void access(Word word) {
    const bool is_load = word.opcode() == loads;
    const Register base = reference() ? reg::zero : word.a();
    const int64_t own_offset = is_load ? word.immediate() : word.store_offset();
    const int64_t offset = reference() ? reference()->value : own_offset;
    const auto size = static_cast<uint8_t>(1U << (word.variant() % 4));
    if (is_load) {
      load(word.d(), base, offset, size, word.variant() < 3);
    } else {
      store(base, offset, word.b(), size);
    }
  }

  void arithmetic(Word word) {
    const bool has_register = word.opcode() == with_register;
    if (const Reference* symbol = reference()) {
      const bool is_function = symbol->kind == Reference::Kind::function;
      put({.op = is_function ? Code::function_address : Code::constant,
           .d = word.d(),
           .target = is_function ? symbol->value : 0,
           .number = symbol->value});
    } else if (has_register && word.multiplies()) {
      multiply_or_divide(word.variant(), word.d(), word.a(), word.b());
    } else if (has_register) {
      simple(word, word.a(), word.b(), 0);
    } else {
      const bool shifts = word.variant() % 4 == 1;
      simple(word, word.a(), reg::immediate, shifts ? word.bits(25, 20) : word.immediate());
    }
  }

  void simple(Word word, Register a, Register b, int64_t number) {
    constexpr std::array operations{Code::add,     Code::shift_left,  Code::set_if, Code::set_if,
                                    Code::bit_xor, Code::shift_right, Code::bit_or, Code::bit_and};
    Code op = operations.at(word.variant());
    if (op == Code::shift_right && word.is_alternate()) op = Code::shift_right_signed;
    if (op == Code::add && word.is_alternate() && b != reg::immediate) op = Code::subtract;
    if (op == Code::add && b == reg::immediate && a == reg::zero) {
      constant(word.d(), number);
    } else if (op == Code::add && b == reg::immediate && number == 0) {
      unary(Code::move, word.d(), a);
    } else {
      const Condition condition = word.variant() == 2 ? Condition::less : Condition::below;
      put({.op = op, .d = word.d(), .a = a, .b = b, .condition = condition, .number = number});
    }
  }

  void word_arithmetic(Word word) {
    const bool has_register = word.opcode() == word_with_register;
    const uint32_t variant = word.variant();
    const bool is_division = has_register && word.multiplies() && variant != 0;
    const bool shifts = !is_division && variant % 4 == 1;
    const bool is_signed = is_division ? variant % 2 == 0 : word.is_alternate();
    Register a = word.a();
    Register b = has_register ? word.b() : reg::immediate;
    if (is_division || (shifts && variant != 1)) {
      unary(is_signed ? Code::extend_word : Code::cut_to_word, x, a);
      a = x;
    }
    if (is_division) unary(is_signed ? Code::extend_word : Code::cut_to_word, y, b);
    if (shifts && has_register) with_number(Code::bit_and, y, b, word_bits - 1);
    if (is_division || (shifts && has_register)) b = y;
    if (has_register && word.multiplies()) {
      multiply_or_divide(variant, word.d(), a, b);
    } else {
      simple(word, a, b, shifts ? word.b() : word.immediate());
    }
    unary(Code::extend_word, word.d(), word.d());
  }

  void multiply_or_divide(uint32_t variant, Register d, Register a, Register b) {
    switch (variant) {
      case 0: binary(Code::multiply, d, a, b); break;
      case 4: divide_signed(Code::divide, d, a, b); break;
      case 5: binary(Code::divide, d, a, b); break;
      case 6: divide_signed(Code::remainder, d, a, b); break;
      case 7: binary(Code::remainder, d, a, b); break;
      default: upper_product(d, a, b, variant != 3, variant == 1);
    }
  }

  void upper_product(Register d, Register a, Register b, bool a_is_signed, bool b_is_signed) {
    const auto times = [&](Register result, bool upper_a, bool upper_b) {
      for (const auto& [half, whole, is_upper] : {std::tuple{result, a, upper_a}, {w, b, upper_b}}) {
        if (is_upper) with_number(Code::shift_right, half, whole, word_bits);
        if (!is_upper) unary(Code::cut_to_word, half, whole);
      }
      binary(Code::multiply, result, result, w);
    };
    times(x, false, false);
    with_number(Code::shift_right, x, x, word_bits);
    times(y, true, false);
    binary(Code::add, x, x, y);
    unary(Code::cut_to_word, z, x);
    with_number(Code::shift_right, x, x, word_bits);
    times(y, false, true);
    binary(Code::add, y, y, z);
    with_number(Code::shift_right, y, y, word_bits);
    binary(Code::add, x, x, y);
    times(y, true, true);
    for (const auto& [is_signed, own, other] : {std::tuple{a_is_signed, a, b}, {b_is_signed, b, a}}) {
      if (!is_signed) continue;
      with_number(Code::shift_right_signed, z, own, 2 * word_bits - 1);
      binary(Code::bit_and, z, z, other);
      binary(Code::subtract, y, y, z);
    }
    binary(Code::add, d, x, y);
  }

  void atomic(Word word) {
    enum Kind : uint32_t { add = 0, swap = 1, load_reserved = 2, store_if_reserved = 3, with_or = 8, with_and = 12 };
    const auto size = static_cast<uint8_t>(1U << word.variant());
    const bool is_word = size == sizeof(uint32_t);
    const auto change = [&](Code op, Register d) {
      put({.op = op, .d = d, .a = word.a(), .b = word.b(), .size = size});
    };
    switch (word.bits(31, 27)) {
      case add: change(Code::fetch_add, word.d()); break;
      case swap: change(Code::exchange, word.d()); break;
      case with_or: change(Code::fetch_or, word.d()); break;
      case with_and: change(Code::fetch_and, word.d()); break;
      case load_reserved:
        load(reserved, word.a(), 0, size);
        unary(Code::move, word.d(), reserved);
        break;
      case store_if_reserved:
        unary(Code::move, x, reserved);
        change(Code::compare_exchange, x);
        binary(Code::bit_xor, word.d(), x, reserved);
        return;
      default: refuse();
    }
    if (is_word && word.d() != reg::zero) unary(Code::extend_word, word.d(), word.d());
  }

  std::string_view code_;
  const std::map<uint64_t, Reference>& references_;
  std::string name_;
  std::map<int64_t, int64_t> labels_;
  uint64_t at_ = 0;
};

}  // namespace

void lift(std::string_view code, const std::map<uint64_t, Reference>& references, portable::Function& function) {
  Lifter(code, references, function).run();
}

}  // namespace spile::bpf
