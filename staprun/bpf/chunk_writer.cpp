#include "staprun/bpf/chunk_writer.hpp"

#include <cstddef>

#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {
namespace {

using portable::Condition;
using portable::Op;
using I = Instructions;
namespace reg = portable::reg;

/// r0 to r5 hold a5, and a0 to a4, where helpers take their arguments. The runner holds the other registers.
constexpr int runner = BPF_REG_6, frame = BPF_REG_7, scratch = BPF_REG_8, pointer = BPF_REG_9;
constexpr int in_memory = -1;
constexpr int word_bits = 64, byte_bits = 8;

int home_of(portable::Register number) {
  const int argument = number - reg::a0;
  return argument >= 0 && argument < registers_in_hand ? (argument + 1) % registers_in_hand : in_memory;
}

int64_t slot_of(portable::Register number) {
  return static_cast<int64_t>(offsetof(stp_runner, registers) + number * sizeof(uint64_t));
}

int test_for(Condition condition) {
  constexpr std::array tests{BPF_JEQ, BPF_JNE, BPF_JSLT, BPF_JSGE, BPF_JLT, BPF_JGE};
  return tests.at(static_cast<size_t>(condition));
}

}  // namespace

void point_into_heap(Instructions& out, const Memory& memory, int pointer, int address, size_t alignment) {
  out.compute(BPF_AND, address, I::number(static_cast<int64_t>(memory.mask & ~(alignment - 1))), BPF_ALU);
  out.set_to_map(pointer, BPF_PSEUDO_MAP_VALUE, memory.heap, guard_before);
  out.compute(BPF_ADD, pointer, I::in(address));
}

void call_helper(Instructions& out, const Memory& memory, const portable::Helper& helper) {
  constexpr int task_name_bytes = 16;
  int argument = BPF_REG_1;
  for (const char kind : helper.arguments) {
    if (kind == 'p') {
      point_into_heap(out, memory, pointer, argument);
      out.move(argument, pointer);
    }
    if (kind == 's') {
      // The verifier must see that this one's size is not 0.
      const bool is_positive = helper.kernel_number == BPF_FUNC_probe_write_user;
      if (is_positive) out.compute(BPF_SUB, argument, I::number(1));
      out.compute(BPF_AND, argument, I::number(STP_BPF_MOST_HELPER_BYTES), BPF_ALU);
      if (is_positive) out.compute(BPF_ADD, argument, I::number(1));
    }
    if (kind == 'k') out.set(argument, task_name_bytes);
    if (kind == 'w') out.set(argument, sizeof(uint64_t));
    if (kind == 'f') out.set_to_map(argument, BPF_PSEUDO_MAP_VALUE, memory.symbol_format);
    if (kind == 't') {
      out.call_kernel(BPF_FUNC_get_current_task_btf);
      out.move(argument, BPF_REG_0);
    }
    if (kind == 'o' || kind == 'm')
      out.set_to_map(argument, BPF_PSEUDO_MAP_FD, kind == 'o' ? memory.output : memory.messages);
    argument++;
  }
  if (helper.kernel_number != 0) out.call_kernel(helper.kernel_number);
  if (helper.kernel_number == 0) out.set(BPF_REG_0, 0);
}

void ChunkWriter::write(size_t chunk) {
  const Pieces::Chunk& own = pieces_.chunks()[chunk];
  point_into_heap(out_, memory_, runner, BPF_REG_1, STP_BPF_RUNNER_BYTES);
  out_.load(scratch, runner, slot_of(reg::stack));
  point_into_heap(out_, memory_, frame, scratch);
  out_.move(scratch, BPF_REG_2);
  const auto first = static_cast<int64_t>(chunk << chunk_shift) + first_piece;
  const auto enter = [&](int64_t piece) {
    const int64_t label = own.entries[piece - first];
    for (int i = 0; i < registers_in_hand; i++) {
      if ((pieces_.live_at(label) >> i & 1) != 0) out_.load(home_of(reg::a0 + i), runner, slot_of(reg::a0 + i));
    }
    out_.jump(labels_[label]);
  };
  // Every hit starts at the very first.
  const int64_t searched = chunk == 0 && own.entries.size() > 1 ? first + 1 : first;
  if (searched != first) {
    const I::Label later = out_.new_label();
    out_.jump_if(BPF_JNE, scratch, I::number(first), later);
    enter(first);
    out_.place(later);
  }
  out_.choose(scratch, searched, first + static_cast<int64_t>(own.entries.size()), enter);

  for (size_t place = own.start; place < own.end; place++) write_step(pieces_.code()[place], place);
  for (const auto& [label, exit] : exits_) {
    out_.place(exit);
    leave_for(label);
  }
}

/// Gives the BPF register that has its value. `spare` is r8 or r9.
int ChunkWriter::read(Register number, int spare) {
  if (home_of(number) != in_memory) return home_of(number);
  if (in_scratch_ == number && spare == scratch) return scratch;
  if (number == reg::zero) out_.set(spare, 0);
  if (number != reg::zero) out_.load(spare, runner, slot_of(number));
  if (spare == scratch) in_scratch_ = number;
  if (spare == pointer) pointed_to_.reset();
  return spare;
}

Instructions::Operand ChunkWriter::second_operand(const Step& step) {
  if (step.b == reg::zero) return I::number(0);
  if (step.b != reg::immediate) return I::in(read(step.b, pointer));
  if (I::fits(step.number)) return I::number(step.number);
  out_.set(pointer, step.number);
  pointed_to_.reset();
  return I::in(pointer);
}

int ChunkWriter::place_for(Register number) const {
  return home_of(number) == in_memory ? scratch : home_of(number);
}

void ChunkWriter::write_back(Register number, int from) {
  if (pointed_to_ == number) pointed_to_.reset();
  if (from == scratch || in_scratch_ == number) in_scratch_.reset();
  if (number == reg::zero) return;
  if (home_of(number) != in_memory) {
    out_.move(home_of(number), from);
    return;
  }
  out_.store(runner, slot_of(number), I::in(from));
  if (from == scratch) in_scratch_ = number;
  if (number == reg::stack) point_into_heap(out_, memory_, frame, from);
}

/// Gives a pointer and an offset from it. Masking a register in place changes no sound address.
std::pair<int, int64_t> ChunkWriter::reach(Register base, int64_t offset) {
  const bool is_near = offset >= -guard_before && offset <= farthest_offset;
  if (is_near && base == reg::stack) return {frame, offset};
  if (is_near && base == reg::runner) return {runner, offset};
  if (is_near && pointed_to_ == base) return {pointer, offset};
  pointed_to_.reset();
  if (base == reg::zero) {
    out_.set_to_map(pointer, BPF_PSEUDO_MAP_VALUE, memory_.heap,
                    guard_before + static_cast<int64_t>(offset & memory_.mask));
    return {pointer, 0};
  }
  if (is_near) {
    point_into_heap(out_, memory_, pointer, read(base, scratch));
    pointed_to_ = base;
    return {pointer, offset};
  }
  out_.move(scratch, read(base, scratch));
  in_scratch_.reset();
  out_.compute(BPF_ADD, scratch, I::number(offset));
  point_into_heap(out_, memory_, pointer, scratch);
  return {pointer, 0};
}

void ChunkWriter::extend_sign(int value, size_t size) {
  const auto bits = static_cast<int64_t>(word_bits - size * byte_bits);
  if (bits == 0) return;
  out_.compute(BPF_LSH, value, I::number(bits));
  out_.compute(BPF_ARSH, value, I::number(bits));
}

void ChunkWriter::arithmetic(const Step& step) {
  constexpr std::array operations{BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_MOD, BPF_AND,
                                  BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH, BPF_ARSH};
  const bool divides = step.op == Op::divide || step.op == Op::remainder;
  I::Operand second = second_operand(step);
  if (!second.is_register && step.op >= Op::shift_left) second.value &= word_bits - 1;
  if (!second.is_register && divides) {
    // The verifier refuses a constant 0.
    out_.set(pointer, second.value);
    pointed_to_.reset();
    second = I::in(pointer);
  }
  const int result = step.d == step.b && step.d != step.a ? scratch : place_for(step.d);
  out_.move(result, read(step.a, scratch));
  out_.compute(operations.at(static_cast<size_t>(step.op) - static_cast<size_t>(Op::add)), result, second);
  write_back(step.d, result);
}

void ChunkWriter::set_if(const Step& step) {
  const I::Operand second = second_operand(step);
  const I::Label holds = out_.new_label();
  const I::Label end = out_.new_label();
  out_.jump_if(test_for(step.condition), read(step.a, scratch), second, holds);
  out_.set(place_for(step.d), 0);
  out_.jump(end);
  out_.place(holds);
  out_.set(place_for(step.d), 1);
  out_.place(end);
  write_back(step.d, place_for(step.d));
}

void ChunkWriter::atomic(const Step& step, size_t place) {
  constexpr std::array operations{BPF_ADD | BPF_FETCH, BPF_AND | BPF_FETCH, BPF_OR | BPF_FETCH, BPF_XCHG, BPF_CMPXCHG};
  const int operation = operations.at(static_cast<size_t>(step.op) - static_cast<size_t>(Op::fetch_add));
  out_.move(scratch, read(step.a, scratch));
  point_into_heap(out_, memory_, pointer, scratch, step.size);
  in_scratch_.reset();
  pointed_to_.reset();
  out_.move(scratch, read(step.b, scratch));
  if (step.op != Op::compare_exchange) {
    out_.atomic(operation, pointer, 0, scratch, step.size);
    write_back(step.d, scratch);
    return;
  }
  // It works through r0. The expected value is in one of the extra registers.
  constexpr Register displaced = reg::a0 + registers_in_hand - 1;
  const bool is_live = pieces_.live_before(place + 1) >> (registers_in_hand - 1) != 0;
  if (is_live) out_.store(runner, slot_of(displaced), I::in(BPF_REG_0));
  out_.load(BPF_REG_0, runner, slot_of(step.d));
  out_.atomic(operation, pointer, 0, scratch, step.size);
  out_.move(scratch, BPF_REG_0);
  if (is_live) out_.load(BPF_REG_0, runner, slot_of(displaced));
  write_back(step.d, scratch);
}

void ChunkWriter::helper(const Step& step, size_t place) {
  if (needs_hook_context(step)) {
    save(pieces_.live_before(place));
    out_.store(runner, offsetof(stp_runner, piece_after_request),
               I::number(pieces_.piece_at(pieces_.code()[place + 1].target)), sizeof(uint32_t));
    out_.set(BPF_REG_0, hit_needs_context);
    out_.exit();
    return;
  }
  call_helper(out_, memory_, portable::helpers.at(step.target));
  out_.move(home_of(reg::a0), BPF_REG_0);
  // Nothing uses their values, but the verifier cannot tell.
  for (int i = 1; i < registers_in_hand; i++) {
    if ((pieces_.live_before(place + 1) >> i & 1) != 0) out_.set(home_of(reg::a0 + i), 0);
  }
  pointed_to_.reset();
}

void ChunkWriter::save(LiveSet live) {
  for (int i = 0; i < registers_in_hand; i++) {
    if ((live >> i & 1) != 0) out_.store(runner, slot_of(reg::a0 + i), I::in(home_of(reg::a0 + i)));
  }
}

void ChunkWriter::leave_for(int64_t label) {
  save(pieces_.live_at(label));
  out_.set(BPF_REG_0, pieces_.piece_at(label));
  out_.exit();
}

void ChunkWriter::go_to(int64_t label, size_t from) {
  if (pieces_.is_plain_jump(from, label)) {
    out_.jump(labels_[label]);
  } else {
    leave_for(label);
  }
}

void ChunkWriter::write_step(const Step& step, size_t place) {
  const int result = place_for(step.d);
  switch (step.op) {
    case Op::constant:
    case Op::function_address:
      out_.set(result, step.op == Op::constant ? step.number : step.target);
      write_back(step.d, result);
      break;
    case Op::move: write_back(step.d, read(step.a, scratch)); break;
    case Op::extend_word:
    case Op::cut_to_word:
      out_.compute(BPF_MOV, result, I::in(read(step.a, scratch)), BPF_ALU);
      if (step.op == Op::extend_word) extend_sign(result, sizeof(uint32_t));
      write_back(step.d, result);
      break;
    case Op::set_if: set_if(step); break;
    case Op::load: {
      if (step.a == reg::zero) {
        // r9 keeps what it points to, which is mostly the context.
        out_.set_to_map(result, BPF_PSEUDO_MAP_VALUE, memory_.heap,
                        guard_before + static_cast<int64_t>(step.number & memory_.mask));
        out_.load(result, result, 0, step.size);
      } else {
        const auto [base, offset] = reach(step.a, step.number);
        out_.load(result, base, offset, step.size);
      }
      if (step.is_signed) extend_sign(result, step.size);
      write_back(step.d, result);
      break;
    }
    case Op::store: {
      const auto [base, offset] = reach(step.a, step.number);
      out_.store(base, offset, step.b == reg::zero ? I::number(0) : I::in(read(step.b, scratch)), step.size);
      break;
    }
    case Op::fetch_add:
    case Op::fetch_and:
    case Op::fetch_or:
    case Op::exchange:
    case Op::compare_exchange: atomic(step, place); break;
    case Op::fence:
      // BPF has no barrier but an atomic operation that gives a value. Register zero's slot is spare.
      if (!memory_.is_weakly_ordered) break;
      out_.set(scratch, 0);
      out_.atomic(BPF_XCHG, runner, slot_of(reg::zero), scratch, sizeof(uint64_t));
      in_scratch_.reset();
      break;
    case Op::label:
      out_.place(labels_[step.target]);
      in_scratch_.reset();
      pointed_to_.reset();
      break;
    case Op::branch: {
      const I::Operand second = second_operand(step);
      const bool is_plain = pieces_.is_plain_jump(place, step.target);
      if (!is_plain && !exits_.contains(step.target)) exits_[step.target] = out_.new_label();
      out_.jump_if(test_for(step.condition), read(step.a, scratch), second,
                   is_plain ? labels_[step.target] : exits_[step.target]);
      break;
    }
    case Op::call:
      out_.store(runner, slot_of(reg::link), I::number(pieces_.piece_at(pieces_.code()[place + 1].target)));
      go_to(step.target, place);
      break;
    case Op::jump: go_to(step.target, place); break;
    case Op::leave:
      save(pieces_.live_before(place));
      out_.load(BPF_REG_0, runner, slot_of(reg::link));
      out_.exit();
      break;
    case Op::halt:
      out_.set(BPF_REG_0, hit_is_over);
      out_.exit();
      break;
    case Op::helper: helper(step, place); break;
    default: arithmetic(step);
  }
}

}  // namespace spile::staprun::bpf
