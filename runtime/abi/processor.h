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

#ifdef __x86_64__
#include "../arch/x86_64/processor.h"
#else
#error "runtime/arch has no folder for this processor"
#endif

#endif
