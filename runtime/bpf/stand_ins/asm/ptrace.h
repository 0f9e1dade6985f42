/* SPDX-License-Identifier: GPL-2.0 */
/* A hit's copy of the registers. */
#ifndef STP_BPF_STAND_INS_ASM_PTRACE_H
#define STP_BPF_STAND_INS_ASM_PTRACE_H

#include <linux/kernel.h>

#include STP_ARCH_FILE(bpf_ptrace.h)

#endif
