/* SPDX-License-Identifier: GPL-2.0 */
/* The two halves of the trampoline of linux/keeper/keeper.h, and the frame that they share. */
#ifndef STP_ARCH_CALL_FRAME_H
#define STP_ARCH_CALL_FRAME_H

#include <linux/ftrace.h>
#include <linux/stringify.h>
#include <asm/ptrace.h>

#include "abi/sites.h"
#include "linux/keeper/mark.h"

#define STP_FRAME_REGISTERS 352
#define STP_FRAME_RECORD 496

struct stp_call_frame {
	/* Only the arguments, or the result, are filled in. Its size differs between kernels. */
	union {
		struct pt_regs regs;
		char register_bytes[STP_FRAME_REGISTERS];
	};
	/*
	 * From the end down: the @entry values, padding, a copy of the stack's arguments, and the
	 * landing for the body's x30. The body's own frame takes the place of that and all below.
	 */
	unsigned long room[STP_MOST_ENTRY_WORDS + STP_MOST_STACK_ARGUMENTS + 3];
	struct stp_call_mark mark;
	/* A frame record, as the function would have made it. */
	unsigned long frame_pointer, return_address;
	unsigned long stack_arguments[];
};

static_assert(offsetof(struct stp_call_frame, frame_pointer) == STP_FRAME_RECORD);
static_assert(offsetof(struct stp_call_frame, regs.pc) == 256);

/* By its place and its first instructions, any script can leave a landing out of a stack. */
#define STP_LANDING_ALIGNMENT 256
#define STP_LANDING_CODE 0xf2a98930d28a0a70 /* They put "SPIL" in x16. */

/* Fills in the rest of what a handler may look at. */
static __always_inline struct pt_regs *stp_frame_registers(struct stp_call_frame *frame,
							   bool has_returned)
{
	frame->regs.pstate = PSR_MODE_EL1h;
	frame->regs.regs[29] = frame->frame_pointer;
	frame->regs.regs[30] = frame->return_address;
	frame->regs.sp = (unsigned long)frame->stack_arguments;
	return &frame->regs;
}

/* The address of the function's ftrace call. */
static __always_inline unsigned long stp_frame_call(const struct stp_call_frame *frame)
{
	return frame->regs.pc - MCOUNT_INSN_SIZE;
}

/* Where the copy of the stack's arguments may end, at or below `top`, for sp to be aligned. */
static __always_inline unsigned long *stp_top_of_arguments(unsigned long *top, u32 count)
{
	return (unsigned long *)ALIGN_DOWN((unsigned long)(top - count), 16) + count;
}

/* clang-format off */
#define STP_ASM_FUNCTION(name) \
	".pushsection .text, \"ax\", %progbits\n.balign 4\n.type " #name ", %function\n" #name ":\n"
#define STP_ASM_END(name) ".size " #name ", . - " #name "\n.popsection\n"
#define STP_ARGUMENTS(pair, single) \
	pair " x0, x1, [sp]\n" pair " x2, x3, [sp, #16]\n" pair " x4, x5, [sp, #32]\n" \
	pair " x6, x7, [sp, #48]\n" single " x8, [sp, #64]\n"

/*
 * ftrace calls `name` at the function's start, with the body's address in x30 and the caller's in
 * x9. `on_call` takes the frame. To follow the call it fills in the room, and returns the offset of
 * the landing there; otherwise it returns 0.
 *
 * The body has no landing pad for indirect jumps, so it is entered by a return. The call before
 * that keeps the processor's prediction of later returns in step.
 */
#define STP_DEFINE_TRAMPOLINE(name, on_call) \
	void name(void); \
	asm(STP_ASM_FUNCTION(name) \
	    "hint #34\n" /* bti c */ \
	    "stp x29, x9, [sp, #-16]!\n" \
	    "mov x29, sp\n" \
	    "sub sp, sp, #" __stringify(STP_FRAME_RECORD) "\n" \
	    STP_ARGUMENTS("stp", "str") \
	    "str x30, [sp, #256]\n" \
	    "mov x0, sp\n" \
	    "bl " #on_call "\n" \
	    "mov x11, x0\n" \
	    "ldr x10, [sp, #256]\n" \
	    STP_ARGUMENTS("ldp", "ldr") \
	    "cbnz x11, 1f\n" \
	    "mov sp, x29\n" \
	    "ldp x29, x30, [sp], #16\n" \
	    "ret x10\n" \
	    "1: bl 2f\n" \
	    "brk #0x800\n" \
	    "2: add x11, sp, x11\n" \
	    "ldr x30, [x11], #8\n" \
	    "and sp, x11, #-16\n" \
	    "ret x10\n" \
	    STP_ASM_END(name))

#define STP_DEFINE_LANDING(name, good_tickets, callbacks, returns) \
	static __used __noclone void stp_land(struct stp_call_frame *frame) \
	{ \
		u8 place = frame->mark.ticket; \
		\
		if (READ_ONCE(good_tickets[place]) == frame->mark.ticket) \
			callbacks[place](frame); \
		this_cpu_inc(returns); \
	} \
	extern const char name[]; \
	asm(STP_ASM_FUNCTION(spile_probed_call) \
	    "nop\n" /* A return address is named by the instruction before it. */ \
	    ".balign " __stringify(STP_LANDING_ALIGNMENT) "\n" \
	    #name ":\n" \
	    ".inst " __stringify(STP_LANDING_CODE) " & 0xffffffff, " __stringify(STP_LANDING_CODE) " >> 32\n" \
	    "sub sp, x29, #" __stringify(STP_FRAME_RECORD) "\n" \
	    "stp x0, x1, [sp]\n" \
	    "mov x0, sp\n" \
	    "bl stp_land\n" \
	    "ldp x0, x1, [sp]\n" \
	    "mov sp, x29\n" \
	    "ldp x29, x30, [sp], #16\n" \
	    "ret\n" \
	    STP_ASM_END(spile_probed_call))
/* clang-format on */

#endif
