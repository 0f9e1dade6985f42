/* SPDX-License-Identifier: GPL-2.0 */
/* What abi/processor.h asks for. The registers are those of the kernel that is probed. */
#ifndef STP_BPF_PROCESSOR_H
#define STP_BPF_PROCESSOR_H

#include "helpers.h"
#include STP_ARCH_FILE(registers.h)

/* It may abandon a hit that has interrupted the one whom it waits for. */
STP_COLD void stp_relax(void);

#define stp_read_cycles() bpf_monotonic_ns()

/* The translator has made each stack deep enough. */
#define stp_stack_pointer() (~0UL)

#endif
