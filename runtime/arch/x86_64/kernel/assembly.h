/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's defences ask of functions in assembly, each where it is configured. */
#ifndef STP_ARCH_ASSEMBLY_H
#define STP_ARCH_ASSEMBLY_H

#include <linux/ftrace.h>
#include <linux/linkage.h>
#include <asm/nospec-branch.h>

/* The kernel may put code that counts the depth of calls in the padding. */
#define STP_ASM_FUNCTION(name)                                                                     \
	".pushsection .text, \"ax\", @progbits\n.balign 16\n.skip 16, 0x90\n"                      \
	".type " #name ", @function\n" #name ":\n"
#define STP_ASM_END(name) ".size " #name ", . - " #name "\n.popsection\n"

#ifdef CONFIG_X86_KERNEL_IBT
#include <linux/objtool.h>
#define STP_ASM_LANDING_PAD "endbr64\n"
#define STP_ASM_NO_LANDING_PAD ANNOTATE_NOENDBR "\n"
#else
#define STP_ASM_LANDING_PAD
#define STP_ASM_NO_LANDING_PAD
#endif

#ifdef CALL_DEPTH_ACCOUNT
#define STP_ASM_COUNT_CALL CALL_DEPTH_ACCOUNT "\n"
#else
#define STP_ASM_COUNT_CALL
#endif

#ifdef ASM_RET
#define STP_ASM_RETURN ASM_RET
#else
#define STP_ASM_RETURN "ret\n"
#endif

#if defined(CONFIG_RETPOLINE) || defined(CONFIG_MITIGATION_RETPOLINE)
#define STP_ASM_CALL_R11 "call __x86_indirect_thunk_r11\n"
#else
#define STP_ASM_CALL_R11 "call *%r11\n"
#endif

#endif
