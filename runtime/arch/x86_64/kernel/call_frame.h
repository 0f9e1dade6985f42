/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two halves of the trampoline of linux/keeper/keeper.h, and the frame that they share. Each is
 * an ordinary function with a frame pointer, so that objtool can describe it to the unwinder.
 */
#ifndef STP_ARCH_CALL_FRAME_H
#define STP_ARCH_CALL_FRAME_H

#include <linux/stringify.h>
#include <asm/ptrace.h>

#include "../registers.h"
#include "abi/sites.h"
#include "assembly.h"
#include "linux/keeper/mark.h"

struct stp_call_frame {
	/* Only the arguments, or the result, are filled in. */
	struct pt_regs regs;
	/*
	 * From the end down: the @entry values, a copy of the stack's arguments, and the landing as
	 * the body's return address. The body's own frame takes the place of all below that.
	 */
	unsigned long room[STP_MOST_ENTRY_WORDS + STP_MOST_STACK_ARGUMENTS + 1];
	struct stp_call_mark mark;
	unsigned long frame_pointer; /* The caller's. */
	unsigned long body;	     /* It gives way to a copy of that. */
	unsigned long return_address;
	unsigned long stack_arguments[];
};

#define STP_FRAME_MARK 288
#define STP_FRAME_FRAME_POINTER 296
#define STP_FRAME_BODY 304
static_assert(offsetof(struct stp_call_frame, mark) == STP_FRAME_MARK);
static_assert(offsetof(struct stp_call_frame, frame_pointer) == STP_FRAME_FRAME_POINTER);
static_assert(offsetof(struct stp_call_frame, body) == STP_FRAME_BODY);

/* An 8-byte no-op with "SPIL" in it, by which any script can leave a landing out of a stack. */
#define STP_LANDING_CODE 0x4c49505300841f0f

/* Fills in the rest of what a handler may look at. */
static __always_inline struct pt_regs *stp_frame_registers(struct stp_call_frame *frame,
							   bool has_returned)
{
	((unsigned long *)&frame->regs)[STP_CS] = 0;
	frame->regs.bp = frame->frame_pointer;
	frame->regs.sp = (unsigned long)(&frame->return_address + has_returned);
	return &frame->regs;
}

/* The address of the function's ftrace call. */
static __always_inline unsigned long stp_frame_call(const struct stp_call_frame *frame)
{
	return frame->body - MCOUNT_INSN_SIZE;
}

/* Where the copy of the stack's arguments may end, at or below `top`. */
#define stp_top_of_arguments(top, count) (top)

/* clang-format off */
#define STP_SAVE(name, offset) "movq %" #name ", " #offset "(%rsp)\n"
#define STP_RESTORE(name, offset) "movq " #offset "(%rsp), %" #name "\n"
#define STP_ARGUMENTS(MOVE) \
	MOVE(rdi, 112) MOVE(rsi, 104) MOVE(rdx, 96) MOVE(rcx, 88) MOVE(r8, 72) MOVE(r9, 64)
#define STP_RESULTS(MOVE) MOVE(rax, 80) MOVE(rdx, 96)

/*
 * ftrace calls `name` at the function's start. `on_call` takes the frame. To follow the call it
 * fills in the room, and returns the offset of the landing there; otherwise it returns 0.
 *
 * The body has no landing pad for indirect jumps, so it is entered by a return.
 */
#define STP_DEFINE_TRAMPOLINE(name, on_call) \
	void name(void); \
	asm(STP_ASM_FUNCTION(name) \
	    STP_ASM_LANDING_PAD \
	    "pushq %rbp\n" \
	    "movq %rsp, %rbp\n" \
	    STP_ASM_COUNT_CALL \
	    "subq $" __stringify(STP_FRAME_FRAME_POINTER) ", %rsp\n" \
	    STP_ARGUMENTS(STP_SAVE) \
	    "movq %rax, 80(%rsp)\n" \
	    "movq %rsp, %rdi\n" \
	    "call " #on_call "\n" \
	    STP_ARGUMENTS(STP_RESTORE) \
	    "testq %rax, %rax\n" \
	    "jz 1f\n" \
	    "addq %rax, %rsp\n" \
	    "call " #name "_to_body\n" \
	    "ud2\n" \
	    "1: movq 80(%rsp), %rax\n" \
	    "leave\n" \
	    STP_ASM_RETURN \
	    STP_ASM_END(name) \
	    STP_ASM_FUNCTION(name##_to_body) \
	    "movq 8(%rbp), %r11\n" \
	    "movq %r11, (%rsp)\n" \
	    "movq 0(%rbp), %r11\n" \
	    "movq %r11, 8(%rbp)\n" \
	    "addq $8, %rbp\n" \
	    STP_ASM_RETURN \
	    STP_ASM_END(name##_to_body))

/* Nothing calls the function that `name` is in. Its first instructions only tell of the frame. */
#define STP_DEFINE_LANDING(name, good_tickets, callbacks, returns) \
	extern const char name[]; \
	asm(STP_ASM_FUNCTION(spile_probed_call) \
	    "pushq %rbp\n" \
	    "movq %rsp, %rbp\n" \
	    "nop\n" \
	    #name ":\n" \
	    STP_ASM_NO_LANDING_PAD \
	    ".quad " __stringify(STP_LANDING_CODE) "\n" \
	    "leaq -" __stringify(STP_FRAME_BODY) "(%rbp), %rsp\n" \
	    STP_RESULTS(STP_SAVE) \
	    "movl " __stringify(STP_FRAME_MARK) "(%rsp), %eax\n" \
	    "movzbl %al, %ecx\n" \
	    "cmpl " #good_tickets "(, %rcx, 4), %eax\n" \
	    "jne 1f\n" \
	    "movq " #callbacks "(, %rcx, 8), %r11\n" \
	    "movq %rsp, %rdi\n" \
	    STP_ASM_CALL_R11 \
	    "1:\n" \
	    STP_RESULTS(STP_RESTORE) \
	    "incq %gs:" #returns "(%rip)\n" \
	    "leave\n" \
	    STP_ASM_RETURN \
	    STP_ASM_END(spile_probed_call))
/* clang-format on */

#endif
