/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's terms in which the module's code for following calls is written. */
#ifndef STP_BPF_PROBES_UPROBE_TERMS_H
#define STP_BPF_PROBES_UPROBE_TERMS_H

#include <stdbool.h>
#include <stddef.h>

#include "uprobe.h"

typedef stp_u8 u8;
typedef stp_u16 u16;
typedef stp_u32 u32;
typedef stp_u64 u64;
typedef stp_s32 pid_t;
typedef stp_s64 loff_t;

#define __user
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define GENMASK_ULL(last, first) (~0ULL << (first) & ~0ULL >> (63 - (last)))
#define GOLDEN_RATIO_64 0x61c8864680b583ebULL
#define rol64 __builtin_rotateleft64
#define get_user(to, from) bpf_read_user(&(to), sizeof(to), (stp_u64)(from))
#define instruction_pointer(regs) (((unsigned long *)(regs))[STP_PC])
#define instruction_pointer_set(regs, value) (instruction_pointer(regs) = (value))

int memcmp(const void *left, const void *right, stp_size bytes);

#include STP_ARCH_FILE(bpf_user_terms.h)

#endif
