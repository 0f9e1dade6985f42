// Portable code: the form in which a script for --runtime=bpf and its runtime are stored. staprun interprets it for
// begin and end probes, and turns it into BPF for the rest. doc/internals/bpf.md describes the machine.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spile::portable {

/// Numbered, and used in calls, as on RISC-V.
using Register = uint8_t;
namespace reg {
constexpr Register zero = 0, link = 1, stack = 2, runner = 3, context = 4, temporary = 5;
constexpr Register a0 = 10, a1 = 11, a2 = 12;
constexpr int argument_count = 8;
/// Six more, for expanding one instruction into several.
constexpr Register first_extra = 32;
/// In place of `b`.
constexpr Register immediate = 255;
}  // namespace reg

/// Stored in files, so only add to it.
enum class Op : uint8_t {
  constant,          ///< d = number
  function_address,  ///< d = target, a function
  move,              ///< d = a
  extend_word,       ///< d = the low 32 bits of a, with their sign
  cut_to_word,       ///< The same, with none.

  // d = a OP b. Division is unsigned, and shifts take their count modulo 64.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  shift_right_signed,
  set_if,  ///< d = whether the condition holds of a and b

  // At a + number, of `size` bytes. The atomic ones are full barriers, and d gets what was there, unsigned.
  load,
  store,
  fetch_add,
  fetch_and,
  fetch_or,
  exchange,
  compare_exchange,  ///< Stores b if the memory holds d.
  fence,

  label,
  jump,
  branch,  ///< To the label `target` if the condition holds of a and b.
  call,
  call_indirect,  ///< Of the function in a.
  tail_call,
  leave,
  helper,  ///< `target` is a row of `helpers`.
  halt,    ///< Ends the hit from any depth.
};

enum class Condition : uint8_t { equal, unequal, less, at_least, below, not_below };

struct Instruction {
  Op op = Op::label;
  Register d = reg::zero, a = reg::zero, b = reg::zero;
  uint8_t size = 0;
  bool is_signed = false;
  Condition condition = Condition::equal;
  uint8_t unused = 0;
  int64_t target = 0;
  int64_t number = 0;
};

struct Function {
  std::string name;
  std::vector<Instruction> code;
  int64_t label_count = 0;
  bool is_cold = false;

  int64_t new_label() { return label_count++; }
};

/// What only the kernel, or the host, can do. runtime/bpf/helpers.h declares them.
struct Helper {
  std::string_view name;
  int kernel_number;  ///< 0 if only the host has it.
  /// A letter for each argument. `n` is a number, `p` an address in the heap, and `s` its size. The rest stand for
  /// what the caller cannot give: `c` the hook's context, `k` the size of a task's name, `o` and `m` the rings,
  /// `f` the format of a symbol, `w` the size of a word and `t` the current task.
  std::string_view arguments;
};

/// Stored in files by their places, so only add to it.
inline constexpr std::array helpers{
    Helper{"bpf_read_kernel", 113, "psn"},
    Helper{"bpf_read_user", 112, "psn"},
    Helper{"bpf_read_kernel_text", 115, "psn"},
    Helper{"bpf_read_user_text", 114, "psn"},
    Helper{"bpf_write_user", 36, "nps"},
    Helper{"bpf_copy", 113, "psp"},
    Helper{"bpf_output", 130, "opsn"},
    Helper{"bpf_message", 130, "mpsn"},
    Helper{"bpf_monotonic_ns", 5, ""},
    Helper{"bpf_pid_and_tid", 14, ""},
    Helper{"bpf_gid_and_uid", 15, ""},
    Helper{"bpf_task_name", 16, "pk"},
    Helper{"bpf_task", 35, ""},
    Helper{"bpf_cpu", 8, ""},
    Helper{"bpf_cgroup", 80, ""},
    Helper{"bpf_jiffies", 118, ""},
    Helper{"bpf_send_signal", 117, "n"},
    Helper{"bpf_stack", 67, "cpsn"},
    Helper{"bpf_ask_host", 0, "nnnnn"},
    Helper{"bpf_name_address", 165, "psfpw"},
    Helper{"bpf_task_registers", 175, "t"},
    Helper{"bpf_query_output", 134, "on"},
    Helper{"bpf_query_messages", 134, "mn"},
};

/// Below this the heap is empty, so that a null pointer and small offsets from any object stay within it.
constexpr uint64_t first_address = 8192;

}  // namespace spile::portable
