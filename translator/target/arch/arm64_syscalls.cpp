#include "target/syscall_abi.hpp"

namespace spile::target {
namespace {

constexpr SyscallAbi::Numbers numbers[] = {
#define STP_SYSCALL(number, number_32, name) {number, number_32, #name},
#include "arch/arm64/syscall_numbers.h"
};

// 32-bit Arm starts a 64-bit argument in an even register.
constexpr SyscallAbi::Signature signatures[] = {
    {"arm_fadvise64_64", "+fadvise64 fd advice:fadvise offset:pair - len:pair -", true},
    {"arm_sync_file_range", "+sync_file_range fd flags:syncrange offset:pair - nbytes:pair -", true},
    {"clone",
     "clone_flags:clone stack_start,$newsp:hex parent_tid,$parent_tidptr:ptr tls:hex child_tid,$child_tidptr:ptr",
     false},
    {"ftruncate64", "+ftruncate fd - length:pair -", true},
    {"pciconfig_iobase", "?", true},
    {"pciconfig_read", "?", true},
    {"pciconfig_write", "?", true},
    {"pread64", "=pread fd buf:ptr count:ulong - offset,$pos:pair -", true},
    {"pwrite64", "=pwrite fd buf:buf count:ulong - offset,$pos:pair -", true},
    {"readahead", "fd - offset:pair - count:ulong", true},
    {"truncate64", "+truncate path:path - length:pair -", true},
};

}  // namespace

const SyscallAbi arm64_syscalls{.numbers = numbers, .own_signatures = signatures, .narrow_prefix = "compat_"};

}  // namespace spile::target
