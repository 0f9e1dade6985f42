// The system calls of an architecture's kernels, for 64-bit and for 32-bit programs.
#pragma once

#include <span>
#include <string_view>

#include "elf/architecture.hpp"

namespace spile::target {

struct SyscallAbi {
  /// A line of runtime/arch/NAME/syscall_numbers.h.
  struct Numbers {
    int number, number_32;
    const char* name;
  };
  /// In the notation of probes/syscall_signatures.hpp.
  struct Signature {
    std::string_view name;
    const char* description;
    bool is_narrow;
  };

  std::span<const Numbers> numbers;
  /// These take the place of the shared ones.
  std::span<const Signature> own_signatures;
  /// Put before the alias of a call that only 32-bit programs have, so that `syscall.open` is never silent by mistake.
  std::string_view narrow_prefix;
};

extern const SyscallAbi x86_64_syscalls, arm64_syscalls;

inline const SyscallAbi& syscall_abi_of(const Architecture& architecture) {
  return architecture.kernel_machine == EM_AARCH64 ? arm64_syscalls : x86_64_syscalls;
}

}  // namespace spile::target
