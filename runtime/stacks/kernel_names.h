/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's symbols, as a module and BPF share them. */
#ifndef STP_STACKS_KERNEL_NAMES_H
#define STP_STACKS_KERNEL_NAMES_H

#include "stacks.h"

/* As "name+0x10/0x80 [module]", or a number, or NULL. The caller's until the next call. */
char *stp_kernel_symbol_text(struct stp_context *c, unsigned long address);

/* The parts of that text. linux/natives/kernel_names.c provides the rest of this file. */
struct stp_kernel_symbol {
	const char *name, *offset, *size, *module;
};

_Bool stp_find_kernel_symbol(struct stp_context *c, unsigned long address,
			     struct stp_kernel_symbol *symbol);
/* As print_backtrace() has it. */
void stp_put_kernel_frame(struct stp_context *c, struct stp_sink *sink, unsigned long address);

#endif
