// What an architecture's programs and their debug information take for granted.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "elf/architecture.hpp"

namespace spile::target {

/// A register is an index of the kernel's enum stp_register, unless it is said to be by DWARF's number.
struct Abi {
  struct DwarfNumbers {
    uint64_t stack_pointer;
    uint64_t frame_pointer;
    uint64_t program_counter;
    /// The register that a call leaves its return address in. Without one, a call pushes a word.
    std::optional<uint64_t> link_register;
    uint64_t first_vector;
    uint64_t vector_count;
    /// Those that a function gives back to its caller as they were.
    std::span<const uint64_t> preserved;
  };

  int stack_pointer() const { return general_registers[dwarf.stack_pointer]; }
  /// From the stack pointer at a function's entry to that before the call.
  uint64_t bytes_pushed_by_call() const { return dwarf.link_register ? 0 : word_bytes; }

  uint64_t word_bytes;
  bool is_char_signed;
  /// In the order of DWARF's numbers.
  std::span<const int> general_registers;
  DwarfNumbers dwarf;
  /// Names the registers that are neither general nor vector ones.
  const char* other_registers;
  /// For integers.
  std::span<const int> argument_registers;
  std::span<const int> result_registers;
  /// Go's own convention takes these for both.
  std::span<const int> go_registers;
  size_t go_vector_count;

  /// If set, a program's thread-local block starts after so many bytes from the thread pointer. Otherwise it ends
  /// there.
  std::optional<uint64_t> thread_header_bytes;
  /// Where glibc keeps the address of a thread's table of blocks, from the thread pointer.
  int64_t thread_table_offset;
  /// The code of a thread-local descriptor's function that gives its argument back as it is, after any landing pad.
  std::optional<uint32_t> plain_descriptor_code;
  /// Whether compilers give thread-local variables a location in DWARF.
  bool describes_thread_locals;
  /// gcc may start a function's DWARF so many bytes after its symbol, past a landing pad and the room for a patch.
  uint64_t most_undescribed_bytes;
  /// The kernel refuses probes between each __NAME_text_start and __NAME_text_end.
  std::span<const char* const> unprobeable_texts;

  /// It may see a jump to the first byte where there is none, but it misses no direct one.
  bool (*may_jump_to_start)(std::string_view code);
};

const Abi& abi_of(const Architecture& architecture);

// In target/arch.
extern const Abi x86_64_abi, i386_abi, arm64_abi;

}  // namespace spile::target
