/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's structures, with none of its headers. The translator looks each of these symbols up
 * in the kernel's types, and links the answer in as the symbol's address. It is -1 if there is
 * none.
 */
#ifndef STP_BPF_KERNEL_H
#define STP_BPF_KERNEL_H

#include "helpers.h"

#define STP_KERNEL_FACT(question)                                                                  \
	({                                                                                         \
		extern const char stp_fact_##question[];                                           \
		stp_s64 answer;                                                                    \
                                                                                                   \
		/* The compiler knows too much about an address, such as that it is not 0. */      \
		__asm__("" : "=r"(answer) : "0"(stp_fact_##question));                             \
		answer;                                                                            \
	})

#define STP_OFFSET(structure, member) STP_KERNEL_FACT(offset$##structure##$##member)
#define STP_SIZE(structure) STP_KERNEL_FACT(size$##structure)
#define STP_ENUMERATOR(name) STP_KERNEL_FACT(enumerator$##name)

#endif
