/* SPDX-License-Identifier: GPL-2.0 */
/* What an ftrace callback is given: the arguments, the result's register, and the stack's pointers.
 */
#ifndef STP_ARCH_HOOK_REGISTERS_H
#define STP_ARCH_HOOK_REGISTERS_H

#include "linux/compat/ftrace.h"

/* Declares `regs` as a pointer to them. */
#define STP_HOOK_REGISTERS(regs, given) struct pt_regs *regs = (struct pt_regs *)(given)

#endif
