// A BPF program that runs some of a script's code when a hook fires.
#pragma once

#include <linux/bpf.h>

#include <optional>
#include <set>
#include <span>

#include "staprun/bpf/chunk_writer.hpp"
#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {

struct ProgramPlan {
  bpf_prog_type type = BPF_PROG_TYPE_RAW_TRACEPOINT;
  /// What it runs: one of the runtime's stp_bpf_on_FAMILY functions.
  const portable::Function* root = nullptr;
  /// The handlers that it may come to. With just one, that is inlined.
  std::set<int64_t> handlers;
  /// The runner's cookie. With none, it is that of the attachment that fired.
  std::optional<uint64_t> cookie = 0;
  /// Each pair is a word of the hook's context, and the runner's word that gets it.
  std::vector<std::pair<int, int>> words;
  /// Whether it gives back the runner's result, and not 0.
  bool has_result = false;
  /// Whether it may run for so long that interrupts must stay on.
  bool is_long = false;

  // As bpf_prog_load() takes them.
  bpf_attach_type attach_type{};
  uint32_t attach_btf_id = 0;
  int attach_btf_object = 0;
  uint32_t flags = 0;
};

/// The BTF numbers of the kernel's functions that turn interrupts off, and on again.
struct InterruptMask {
  uint32_t save, restore;
};

struct Program {
  std::vector<bpf_insn> code;
  /// Where each function starts: the program's own, two callbacks, and then the chunks.
  std::vector<uint32_t> functions;
  static constexpr size_t first_chunk = 3;
};

/// Throws if the kernel could not take so much code.
Program write_program(const portable::Script& script, const ProgramPlan& plan, const Heap& heap, const Memory& memory,
                      std::optional<InterruptMask> mask);

}  // namespace spile::staprun::bpf
