/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's files that are also built for BPF use of the kernel's basic headers. */
#ifndef STP_BPF_STAND_INS_LINUX_KERNEL_H
#define STP_BPF_STAND_INS_LINUX_KERNEL_H

#include "bpf/hit.h"

typedef stp_u8 u8;
typedef stp_u16 u16;
typedef stp_s32 s32;
typedef stp_u32 u32;
typedef stp_s64 s64;
typedef stp_u64 u64;
typedef stp_size size_t;

#define bool _Bool
#define true 1
#define false 0
#define NULL STP_NULL
#define U16_MAX 0xffff
#define U64_MAX (~0ULL)
#define ARRAY_SIZE(array) STP_COUNT_OF(array)
#define offsetof __builtin_offsetof
#define static_assert(condition) _Static_assert(condition, #condition)
#define min(left, right) ((left) < (right) ? (left) : (right))
#define min_t(type, left, right) min((type)(left), (type)(right))

#endif
