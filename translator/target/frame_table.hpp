// What .eh_frame says about a program's code, which a stripped file still has.
#pragma once

#include <vector>

#include "elf/elf_file.hpp"
#include "target/abi.hpp"

struct Dwarf_CFI_s;

namespace spile::target {

/// How the caller's frame is found at an instruction.
enum class FrameState {
  unknown,
  /// The return address is where the call put it and nothing else is on the stack, as at an entry or a tail call.
  empty,
  above_stack_pointer,
  /// By another register, or by an expression.
  elsewhere,
  /// There is no caller.
  outermost,
};

class FrameTable {
 public:
  /// A function, or a part of one that the compiler has moved away.
  struct Range {
    uint64_t start = 0;
    uint64_t size = 0;
    /// Exceptions may enter it at places that no branch leads to.
    bool has_handlers = false;
    /// The start of the range that the file describes next; 0 for the last. That of a cold part follows its function's.
    uint64_t next_described = 0;
  };

  explicit FrameTable(const ElfFile& file);

  /// Null if there is none.
  const Range* range_at(uint64_t address) const;
  FrameState state_at(uint64_t address) const;

 private:
  const Abi& abi_;
  std::vector<Range> ranges_;
  std::unique_ptr<Dwarf_CFI_s, int (*)(Dwarf_CFI_s*)> rules_;
};

}  // namespace spile::target
