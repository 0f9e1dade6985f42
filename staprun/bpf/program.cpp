#include "staprun/bpf/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/diagnostics.hpp"

namespace spile::staprun::bpf {
namespace {

using I = Instructions;
namespace reg = portable::reg;

constexpr size_t most_functions = 256;
/// The verifier gives up at a million steps, and takes more than one for some instructions.
constexpr size_t most_instructions = 400'000;
constexpr int64_t most_turns = 1 << 23;
/// On the program's stack, where none changes during the loops.
constexpr int64_t runner_slot = -16, context_slot = -8, flags_slot = -24;
constexpr int context = BPF_REG_6, runner = BPF_REG_7, runner_address = BPF_REG_8;

int64_t slot_of(portable::Register number) {
  return static_cast<int64_t>(offsetof(stp_runner, registers) + number * sizeof(uint64_t));
}

class ProgramWriter {
 public:
  ProgramWriter(const portable::Script& script, const ProgramPlan& plan, const Heap& heap, const Memory& memory,
                std::optional<InterruptMask> mask)
      : plan_(plan),
        heap_(heap),
        memory_(memory),
        mask_(mask),
        pieces_(flatten(script.functions, *plan.root, plan.handlers)) {
    for (size_t i = 0; i < Program::first_chunk + pieces_.chunks().size(); i++) functions_.push_back(out_.new_label());
    for (size_t i = 0; i < pieces_.label_count(); i++) labels_.push_back(out_.new_label());
  }

  Program write() {
    write_entry();
    write_outer_loop();
    write_inner_loop();
    for (size_t chunk = 0; chunk < pieces_.chunks().size(); chunk++) {
      out_.place(functions_[Program::first_chunk + chunk]);
      ChunkWriter(out_, memory_, pieces_, labels_).write(chunk);
    }
    if (functions_.size() > most_functions || out_.size() > most_instructions) {
      throw Error(
          "bpf-too-large",
          fmt::format(
              "the script is too large for BPF: one kind of its probes takes {} instructions, and {} is the most",
              out_.size(), std::min(most_instructions, out_.size() * most_functions / functions_.size())),
          "split it into smaller scripts, probe fewer kinds of place, or run it as a module");
    }
    Program program;
    for (const I::Label function : functions_) program.functions.push_back(out_.place_of(function));
    program.code = out_.finish();
    return program;
  }

 private:
  void call_with_flags(uint32_t function) {
    out_.move(BPF_REG_1, BPF_REG_10);
    out_.compute(BPF_ADD, BPF_REG_1, I::number(flags_slot));
    out_.put(BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_KFUNC_CALL, 0, function);
  }

  /// With the result in r0.
  void end_hit() {
    if (mask_) {
      out_.move(context, BPF_REG_0);
      call_with_flags(mask_->restore);
      out_.move(BPF_REG_0, context);
    }
    out_.exit();
  }

  void claim_runner() {
    const I::Label claimed = out_.new_label();
    out_.call_kernel(BPF_FUNC_get_smp_processor_id);
    out_.compute(BPF_MUL, BPF_REG_0, I::number(int64_t{STP_BPF_RUNNER_BYTES} * STP_BPF_RUNNERS_PER_CPU));
    out_.compute(BPF_ADD, BPF_REG_0, I::number(static_cast<int64_t>(heap_.shared().runners)));
    out_.move(runner_address, BPF_REG_0);
    for (int level = 0; level < STP_BPF_RUNNERS_PER_CPU; level++) {
      if (level > 0) out_.compute(BPF_ADD, runner_address, I::number(STP_BPF_RUNNER_BYTES));
      point_into_heap(out_, memory_, runner, runner_address, STP_BPF_RUNNER_BYTES);
      out_.set(BPF_REG_0, 1);
      // A full barrier: the host stops the script, and then looks for busy runners.
      out_.atomic(BPF_XCHG, runner, offsetof(stp_runner, is_busy), BPF_REG_0, sizeof(uint32_t));
      out_.jump_if(BPF_JEQ, BPF_REG_0, I::number(0), claimed);
    }
    const auto losses = static_cast<int64_t>(heap_.address_of(&heap_.shared().hits_without_runner));
    out_.set_to_map(BPF_REG_1, BPF_PSEUDO_MAP_VALUE, memory_.heap, guard_before + losses);
    out_.set(BPF_REG_0, 1);
    out_.atomic(BPF_ADD, BPF_REG_1, 0, BPF_REG_0, sizeof(uint64_t));
    out_.set(BPF_REG_0, 0);
    end_hit();
    out_.place(claimed);
  }

  void describe_hit() {
    if (!plan_.cookie) {
      out_.move(BPF_REG_1, context);
      out_.call_kernel(BPF_FUNC_get_attach_cookie);
    }
    out_.store(runner, offsetof(stp_runner, cookie),
               plan_.cookie ? I::number(static_cast<int64_t>(*plan_.cookie)) : I::in(BPF_REG_0));
    out_.store(runner, offsetof(stp_runner, hook_context), I::in(context));
    // The frame is too small for the kernel to move it to a private stack.
    out_.store(runner, offsetof(stp_runner, kernel_stack), I::in(BPF_REG_10));
    for (const auto& [from, to] : plan_.words) {
      out_.load(BPF_REG_0, context, from * int64_t{sizeof(uint64_t)});
      out_.store(runner, static_cast<int64_t>(offsetof(stp_runner, words) + to * sizeof(uint64_t)), I::in(BPF_REG_0));
    }
  }

  void write_entry() {
    const I::Label done = out_.new_label();
    out_.place(functions_[0]);
    out_.move(context, BPF_REG_1);
    if (mask_) call_with_flags(mask_->save);
    claim_runner();
    describe_hit();
    out_.move(BPF_REG_1, runner_address);
    out_.set(BPF_REG_2, first_piece);
    out_.call(functions_[Program::first_chunk]);
    out_.jump_if(BPF_JEQ, BPF_REG_0, I::number(hit_is_over), done);
    out_.store(runner, offsetof(stp_runner, next_piece), I::in(BPF_REG_0), sizeof(uint32_t));
    out_.store(BPF_REG_10, context_slot, I::in(context));
    // By way of the heap, so that the verifier forgets what it knew of it.
    out_.load(BPF_REG_0, runner, slot_of(reg::runner));
    out_.store(BPF_REG_10, runner_slot, I::in(BPF_REG_0));
    out_.move(BPF_REG_3, BPF_REG_10);
    out_.compute(BPF_ADD, BPF_REG_3, I::number(runner_slot));
    loop(functions_[1]);
    out_.place(done);

    // A hit may have halted at any depth.
    out_.load(BPF_REG_0, runner, offsetof(stp_runner, stack_top));
    out_.store(runner, slot_of(reg::stack), I::in(BPF_REG_0));
    if (plan_.has_result) out_.load(BPF_REG_0, runner, offsetof(stp_runner, result), sizeof(uint32_t));
    if (!plan_.has_result) out_.set(BPF_REG_0, 0);
    if (memory_.is_weakly_ordered) {
      out_.set(BPF_REG_1, 0);
      out_.atomic(BPF_XCHG, runner, offsetof(stp_runner, is_busy), BPF_REG_1, sizeof(uint32_t));
    } else {
      out_.store(runner, offsetof(stp_runner, is_busy), I::number(0), sizeof(uint32_t));
    }
    end_hit();
  }

  /// r3 points to the slots.
  void loop(I::Label callback) {
    out_.set(BPF_REG_1, most_turns);
    out_.set_to_function(BPF_REG_2, callback);
    out_.set(BPF_REG_4, 0);
    out_.call_kernel(BPF_FUNC_loop);
  }

  void give(int64_t result) {
    out_.set(BPF_REG_0, result);
    out_.exit();
  }

  void find_runner() {
    out_.load(runner_address, BPF_REG_2, 0);
    point_into_heap(out_, memory_, runner, runner_address, STP_BPF_RUNNER_BYTES);
  }

  /// It serves what needs the hook's context, which no chunk can be given.
  void write_outer_loop() {
    const I::Label has_more = out_.new_label();
    const I::Label is_served = out_.new_label();
    out_.place(functions_[1]);
    find_runner();
    out_.move(context, BPF_REG_2);
    if (const auto request = std::ranges::find_if(pieces_.code(), needs_hook_context);
        request != pieces_.code().end()) {
      const portable::Helper& helper = portable::helpers.at(request->target);
      out_.load(BPF_REG_0, runner, offsetof(stp_runner, next_piece), sizeof(uint32_t));
      out_.jump_if(BPF_JNE, BPF_REG_0, I::number(hit_needs_context), is_served);
      out_.load(BPF_REG_1, context, context_slot - runner_slot);
      for (size_t i = 1; i < helper.arguments.size(); i++)
        out_.load(static_cast<int>(BPF_REG_1 + i), runner, slot_of(reg::a0 + i));
      call_helper(out_, memory_, helper);
      out_.store(runner, slot_of(reg::a0), I::in(BPF_REG_0));
      out_.load(BPF_REG_0, runner, offsetof(stp_runner, piece_after_request), sizeof(uint32_t));
      out_.store(runner, offsetof(stp_runner, next_piece), I::in(BPF_REG_0), sizeof(uint32_t));
    }
    out_.place(is_served);
    out_.move(BPF_REG_3, context);
    loop(functions_[2]);
    out_.load(BPF_REG_0, runner, offsetof(stp_runner, next_piece), sizeof(uint32_t));
    out_.jump_if(BPF_JNE, BPF_REG_0, I::number(hit_is_over), has_more);
    give(1);
    out_.place(has_more);
    give(0);
  }

  void write_inner_loop() {
    const I::Label returned = out_.new_label();
    const I::Label stops = out_.new_label();
    out_.place(functions_[2]);
    find_runner();
    out_.move(BPF_REG_1, runner_address);
    out_.load(BPF_REG_2, runner, offsetof(stp_runner, next_piece), sizeof(uint32_t));
    out_.move(BPF_REG_3, BPF_REG_2);
    out_.compute(BPF_RSH, BPF_REG_3, I::number(chunk_shift));
    out_.choose(BPF_REG_3, 0, static_cast<int64_t>(pieces_.chunks().size()), [&](int64_t chunk) {
      out_.call(functions_[Program::first_chunk + chunk]);
      out_.jump(returned);
    });
    out_.place(returned);
    out_.store(runner, offsetof(stp_runner, next_piece), I::in(BPF_REG_0), sizeof(uint32_t));
    out_.jump_if(BPF_JLT, BPF_REG_0, I::number(first_piece), stops);
    give(0);
    out_.place(stops);
    give(1);
  }

  const ProgramPlan& plan_;
  const Heap& heap_;
  const Memory& memory_;
  std::optional<InterruptMask> mask_;
  Pieces pieces_;
  Instructions out_;
  std::vector<I::Label> functions_, labels_;
};

}  // namespace

Program write_program(const portable::Script& script, const ProgramPlan& plan, const Heap& heap, const Memory& memory,
                      std::optional<InterruptMask> mask) {
  return ProgramWriter(script, plan, heap, memory, mask).write();
}

}  // namespace spile::staprun::bpf
