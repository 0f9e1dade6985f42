/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one place where the runtime chooses its architecture. That provides enum stp_register, and:
 *
 *	stp_relax()          for each turn of a loop that waits for another CPU
 *	stp_read_cycles()    a counter that is cheap to read
 *	stp_stack_pointer()  below the caller's own frame
 */
#ifndef STP_ABI_PROCESSOR_H
#define STP_ABI_PROCESSOR_H

/* STP_ARCH_FILE(name) is a file of that architecture's folder, for #include. */
#define STP_ARCH_PATH(path) #path
/* clang-format off */
#ifdef STP_BPF_TARGET
#define STP_EXPANDED_PATH(path) STP_ARCH_PATH(path)
#define STP_ARCH_FILE(name) STP_EXPANDED_PATH(arch/STP_BPF_TARGET/name)
#include "../bpf/processor.h"
#elif defined(__x86_64__)
#include "../arch/x86_64/processor.h"
#define STP_ARCH_FILE(name) STP_ARCH_PATH(arch/x86_64/name)
#elif defined(__aarch64__)
#include "../arch/arm64/processor.h"
#define STP_ARCH_FILE(name) STP_ARCH_PATH(arch/arm64/name)
#else
#error "runtime/arch has no folder for this processor"
#endif
/* And one of its kernel/, which only the module may include. */
#define STP_ARCH_KERNEL_FILE(name) STP_ARCH_FILE(kernel/name)
/* clang-format on */

#endif
