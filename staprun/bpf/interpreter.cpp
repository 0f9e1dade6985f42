#include "staprun/bpf/interpreter.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace spile::staprun::bpf {
namespace {

using portable::Condition;
using portable::Instruction;
using portable::Op;
namespace reg = portable::reg;

constexpr unsigned word_bits = 64;

bool holds(Condition condition, uint64_t a, uint64_t b) {
  switch (condition) {
    case Condition::equal: return a == b;
    case Condition::unequal: return a != b;
    case Condition::less: return static_cast<int64_t>(a) < static_cast<int64_t>(b);
    case Condition::at_least: return static_cast<int64_t>(a) >= static_cast<int64_t>(b);
    case Condition::below: return a < b;
    default: return a >= b;
  }
}

template <typename Unsigned, typename Signed>
uint64_t load_as(const char* place, bool is_signed) {
  Unsigned value = 0;
  std::memcpy(&value, place, sizeof value);
  return is_signed ? static_cast<uint64_t>(int64_t{static_cast<Signed>(value)}) : value;
}

uint64_t load_from(const char* place, const Instruction& step) {
  switch (step.size) {
    case sizeof(uint8_t): return load_as<uint8_t, int8_t>(place, step.is_signed);
    case sizeof(uint16_t): return load_as<uint16_t, int16_t>(place, step.is_signed);
    case sizeof(uint32_t): return load_as<uint32_t, int32_t>(place, step.is_signed);
    default: return load_as<uint64_t, int64_t>(place, false);
  }
}

void store_to(char* place, uint8_t size, uint64_t value) {
  switch (size) {
    case sizeof(uint8_t): std::memcpy(place, &value, sizeof(uint8_t)); break;
    case sizeof(uint16_t): std::memcpy(place, &value, sizeof(uint16_t)); break;
    case sizeof(uint32_t): std::memcpy(place, &value, sizeof(uint32_t)); break;
    default: std::memcpy(place, &value, sizeof value);
  }
}

template <typename Unsigned>
uint64_t change(Op op, Unsigned& memory, Unsigned value, Unsigned expected) {
  const std::atomic_ref word(memory);
  switch (op) {
    case Op::fetch_add: return word.fetch_add(value);
    case Op::fetch_and: return word.fetch_and(value);
    case Op::fetch_or: return word.fetch_or(value);
    case Op::exchange: return word.exchange(value);
    default: word.compare_exchange_strong(expected, value); return expected;
  }
}

}  // namespace

Interpreter::Interpreter(const portable::Script& script, Heap& heap, HelperRunner run_helper)
    : script_(script),
      heap_(heap),
      run_helper_(std::move(run_helper)),
      runner_(heap.allocate(STP_BPF_RUNNER_BYTES * STP_BPF_RUNNERS_PER_CPU,
                            STP_BPF_RUNNER_BYTES * STP_BPF_RUNNERS_PER_CPU)),
      code_{{.op = Op::halt}},
      starts_(script.functions.size()) {
  const uint64_t stack_bytes = heap.shared().stack_bytes;
  heap.at<stp_runner>(runner_).stack_top = heap.allocate(stack_bytes, 2 * sizeof(uint64_t)) + stack_bytes;
}

void Interpreter::load(size_t function) {
  const portable::Function& source = script_.functions[function];
  starts_[function] = code_.size();
  std::vector<size_t> places(source.label_count);
  for (const Instruction& step : source.code) {
    if (step.op == Op::label) places.at(step.target) = code_.size();
    if (step.op != Op::label) code_.push_back(step);
  }
  for (Instruction& step : std::span(code_).subspan(starts_[function])) {
    if (step.op == Op::jump || step.op == Op::branch) step.target = static_cast<int64_t>(places.at(step.target));
  }
}

uint64_t Interpreter::access(const Instruction& step, uint64_t address, uint64_t value, uint64_t expected) const {
  if (step.size == sizeof(uint32_t)) return change<uint32_t>(step.op, heap_.at<uint32_t>(address), value, expected);
  return change<uint64_t>(step.op, heap_.at<uint64_t>(address), value, expected);
}

uint64_t Interpreter::call(const std::string& name, std::initializer_list<uint64_t> arguments) {
  const auto start_of = [this](uint64_t function) {
    if (starts_.at(function) == 0) load(function);
    return starts_[function];
  };
  std::array<uint64_t, reg::immediate + 1> registers{};
  registers[reg::stack] = heap_.at<stp_runner>(runner_).stack_top;
  registers[reg::runner] = runner_;
  registers[reg::context] = heap_.at<stp_runner>(runner_).registers[reg::context];
  std::ranges::copy(arguments, registers.begin() + reg::a0);

  for (size_t next = start_of(script_.symbol(name));;) {
    const Instruction step = code_[next++];
    registers[reg::zero] = 0;
    registers[reg::immediate] = step.number;
    const uint64_t a = registers[step.a];
    const uint64_t b = registers[step.b];
    uint64_t& d = registers[step.d];
    switch (step.op) {
      case Op::constant: d = step.number; break;
      case Op::function_address: d = step.target; break;
      case Op::move: d = a; break;
      case Op::extend_word: d = int64_t{static_cast<int32_t>(a)}; break;
      case Op::cut_to_word: d = static_cast<uint32_t>(a); break;
      case Op::add: d = a + b; break;
      case Op::subtract: d = a - b; break;
      case Op::multiply: d = a * b; break;
      case Op::divide: d = b == 0 ? 0 : a / b; break;
      case Op::remainder: d = b == 0 ? a : a % b; break;
      case Op::bit_and: d = a & b; break;
      case Op::bit_or: d = a | b; break;
      case Op::bit_xor: d = a ^ b; break;
      case Op::shift_left: d = a << b % word_bits; break;
      case Op::shift_right: d = a >> b % word_bits; break;
      case Op::shift_right_signed: d = static_cast<int64_t>(a) >> b % word_bits; break;
      case Op::set_if: d = holds(step.condition, a, b) ? 1 : 0; break;
      case Op::load: d = load_from(heap_.bytes(a + step.number), step); break;
      case Op::store: store_to(heap_.bytes(a + step.number), step.size, b); break;
      case Op::fetch_add:
      case Op::fetch_and:
      case Op::fetch_or:
      case Op::exchange:
      case Op::compare_exchange: d = access(step, a, b, d); break;
      case Op::fence: std::atomic_thread_fence(std::memory_order_seq_cst); break;
      case Op::label: break;
      case Op::jump: next = step.target; break;
      case Op::branch: next = holds(step.condition, a, b) ? step.target : next; break;
      case Op::call:
      case Op::call_indirect:
        registers[reg::link] = next;
        next = start_of(step.op == Op::call ? step.target : a);
        break;
      case Op::tail_call: next = start_of(step.target); break;
      case Op::leave: next = registers[reg::link] < code_.size() ? registers[reg::link] : 0; break;
      case Op::helper:
        registers[reg::a0] = run_helper_(step.target, Arguments(&registers[reg::a0], Arguments::extent));
        break;
      case Op::halt: return registers[reg::a0];
    }
  }
}

}  // namespace spile::staprun::bpf
