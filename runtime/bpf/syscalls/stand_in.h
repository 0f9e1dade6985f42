/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for every header of the kernel that linux/natives/syscall*.c and the architectures'
 * syscalls.h include, so that BPF compiles them unchanged.
 */
#ifndef STP_BPF_SYSCALLS_STAND_IN_H
#define STP_BPF_SYSCALLS_STAND_IN_H

#include "../hit.h"
#include "../kernel.h"
#include "constants.h"

/* As in the kernel's own build. */
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wpointer-sign"

typedef stp_u8 u8;
typedef stp_u16 u16, umode_t, sa_family_t;
typedef stp_u32 u32;
typedef stp_u64 u64;
typedef stp_s32 s32;
typedef stp_s64 s64;
typedef stp_size size_t;
typedef _Bool bool;

#define true 1
#define false 0
#define NULL STP_NULL
#define U64_MAX (~0ULL)
#define BIT(number) (1UL << (number))
#define ARRAY_SIZE STP_COUNT_OF
#define IS_ERR_VALUE(value) ((u64)(value) >= (u64)-MAX_ERRNO)
#define static_assert(condition) _Static_assert(condition, #condition)
#define min(left, right) ((left) < (right) ? (left) : (right))
#define min_t(type, left, right) min((type)(left), (type)(right))
#define memset __builtin_memset
#define ntohs __builtin_bswap16
#define ntohl __builtin_bswap32
#define hweight64 __builtin_popcountll
#define __ffs(word) hweight64(((word) & -(word)) - 1)
/* In an interrupt, numbers are those of the call that it came in. */
#define in_task() 1

#include STP_ARCH_FILE(bpf_syscalls.h)

struct sockaddr_in {
	sa_family_t sin_family;
	u16 sin_port;
	u32 sin_addr;
};

struct sockaddr_in6 {
	sa_family_t sin6_family;
	u16 sin6_port;
	u32 sin6_flowinfo;
	u8 sin6_addr[16];
	u32 sin6_scope_id;
};

struct sockaddr_un {
	sa_family_t sun_family;
	char sun_path[108];
};

struct sockaddr_nl {
	sa_family_t nl_family;
	u32 nl_pid, nl_groups;
};

/* It knows only the formats "%pI4" and "%pI6c". */
#define snprintf stp_format_ip_address
void stp_format_ip_address(char *text, size_t size, const char *format, const void *address);

static inline int strcmp(const char *left, const char *right)
{
	for (; *left && *left == *right; left++)
		right++;
	return (u8)*left - (u8)*right;
}

static inline size_t strnlen(const char *text, size_t most)
{
	size_t length = 0;

	while (length < most && text[length])
		length++;
	return length;
}

static inline const char *strchrnul(const char *text, char wanted)
{
	while (*text && *text != wanted)
		text++;
	return text;
}

/* As with a base of 0: the number may be signed, and hexadecimal or octal. */
static inline long simple_strtol(const char *text, char **unused_end, int unused_base)
{
	bool is_negative = *text == '-';
	long value = 0, base = 10;

	text += is_negative;
	if (*text == '0')
		base = text[1] == 'x' ? 16 : 8;
	for (text += base == 16 ? 2 : 0; *text != '='; text++)
		value = value * base + (*text <= '9' ? *text - '0' : (*text | ' ') - 'a' + 10);
	return is_negative ? -value : value;
}

#endif
