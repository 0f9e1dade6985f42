#include "abi/syscall_formats.h"
#include "target/syscall_abi.hpp"

namespace spile::target {
namespace {

constexpr SyscallAbi::Numbers numbers[] = {
#define STP_SYSCALL(number, number_32, name) {number, number_32, #name},
#include "arch/x86_64/syscall_numbers.h"
};

}  // namespace

const SyscallAbi x86_64_syscalls{.numbers = numbers};

}  // namespace spile::target
