/* SPDX-License-Identifier: GPL-2.0 */
/* Basic types that mean the same in the kernel, in a process and in C++, with no other header. */
#ifndef STP_ABI_TYPES_H
#define STP_ABI_TYPES_H

typedef unsigned char stp_u8;
typedef unsigned short stp_u16;
typedef int stp_s32;
typedef unsigned int stp_u32;
typedef long long stp_s64;
typedef unsigned long long stp_u64;
typedef __SIZE_TYPE__ stp_size;
/* For reading text eight bytes at a time. */
typedef stp_u64 __attribute__((may_alias)) stp_word;

#define STP_NULL ((void *)0)
#define STP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define stp_likely(condition) __builtin_expect(!!(condition), 1)
#define stp_unlikely(condition) __builtin_expect(!!(condition), 0)
#define STP_COLD __attribute__((cold))
#define STP_NOT_INLINE __attribute__((__noinline__))
#define STP_INLINE static inline __attribute__((__always_inline__))

/* Arithmetic wraps, whatever flags the compiler has. */
#define STP_WRAP(left, op, right) ((stp_s64)((stp_u64)(left)op(stp_u64)(right)))

#endif
