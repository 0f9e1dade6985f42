/* SPDX-License-Identifier: GPL-2.0 */
/* From a frame to its caller's, by a row of abi/image_tables.h. For the kernel and the sampler. */
#ifndef STP_ARCH_UNWIND_STEP_H
#define STP_ARCH_UNWIND_STEP_H

#include "../../abi/image_tables.h"
#include "registers.h"

#define STP_ALL_REGISTERS ((1U << STP_REGISTER_COUNT) - 1)
#define STP_TRACKED_REGISTERS (1U << STP_RIP | 1U << STP_RSP | 1U << STP_RBP | 1U << STP_RBX)
#define STP_UNWINDS_NARROW_PROGRAMS true
#define STP_STUB_BYTES 16

/* Where the kernel's ucontext has the registers. */
enum {
	STP_UCONTEXT_RBP = 120,
	STP_UCONTEXT_RBX = 128,
	STP_UCONTEXT_RSP = 160,
	STP_UCONTEXT_RIP = 168,
};

/* The same for a 32-bit program's sigcontext, and where its two kinds of signal frame have that. */
enum {
	STP_SIGCONTEXT_EBP = 24,
	STP_SIGCONTEXT_ESP = 28,
	STP_SIGCONTEXT_EBX = 32,
	STP_SIGCONTEXT_EIP = 56,
	STP_SIGCONTEXT_IN_OLD_FRAME = 4,
	STP_SIGCONTEXT_IN_FRAME = 160,
};

struct stp_frame {
	unsigned long registers[STP_REGISTER_COUNT];
	stp_u32 known; /* A bit for each register. */
	/* Then rip is a return address, which may lie beyond the calling function. */
	bool is_at_call;
	bool is_narrow; /* Of a 32-bit program. */
};

/* The file that includes this one defines these two. */
static bool stp_frame_load(struct stp_frame *frame, unsigned long *word, unsigned long address);
static unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long slot);

/* For code that has no row. */
static const struct stp_unwind_row stp_frame_pointer_row = {
	.offset = 2 * sizeof(long),
	.fp_slot = -2 * (short)sizeof(long),
	.second_slot = STP_SLOT_LOST,
	.rule = STP_UNWIND_DIRECT,
	.base = STP_RBP,
};

static inline bool stp_frame_knows(const struct stp_frame *frame, unsigned int number)
{
	return number < STP_REGISTER_COUNT && frame->known & 1U << number;
}

/* `bytes` is the size of the program's words. It is a constant, so each size has its own code. */
STP_INLINE bool stp_load_word(struct stp_frame *frame, unsigned long *word, unsigned long address,
			      unsigned int bytes)
{
	if (!stp_frame_load(frame, word, address))
		return false;
	if (bytes == sizeof(stp_u32))
		*word = (stp_u32)*word;
	return true;
}

STP_INLINE bool stp_load_return_address(struct stp_frame *frame, unsigned long slot,
					unsigned int bytes)
{
	if (!stp_load_word(frame, &frame->registers[STP_RIP], slot, bytes))
		return false;
	frame->registers[STP_RIP] = stp_unreplaced_return_address(frame->registers[STP_RIP], slot);
	return true;
}

STP_INLINE void stp_restore_register(struct stp_frame *frame, enum stp_register number, short slot,
				     unsigned long address, unsigned int bytes)
{
	unsigned long from = slot == STP_SLOT_AT_FP ? frame->registers[STP_RBP] : address + slot;

	if (slot == STP_SLOT_UNCHANGED)
		return;
	if (slot != STP_SLOT_LOST && stp_load_word(frame, &frame->registers[number], from, bytes))
		frame->known |= 1U << number;
	else
		frame->known &= ~(1U << number);
}

static inline bool stp_leave_signal_frame(struct stp_frame *frame)
{
	unsigned long saved = frame->registers[STP_RSP];

	frame->known = STP_TRACKED_REGISTERS;
	frame->is_at_call = false;
	return stp_frame_load(frame, &frame->registers[STP_RIP], saved + STP_UCONTEXT_RIP) &&
	       stp_frame_load(frame, &frame->registers[STP_RBP], saved + STP_UCONTEXT_RBP) &&
	       stp_frame_load(frame, &frame->registers[STP_RBX], saved + STP_UCONTEXT_RBX) &&
	       stp_frame_load(frame, &frame->registers[STP_RSP], saved + STP_UCONTEXT_RSP);
}

STP_INLINE bool stp_follow_row(struct stp_frame *frame, const struct stp_unwind_row *row,
			       unsigned int bytes)
{
	unsigned long address;

	if (row->rule == STP_UNWIND_OUTERMOST || !stp_frame_knows(frame, row->base))
		return false;
	address = frame->registers[row->base] + row->offset;
	if (row->rule == STP_UNWIND_INDIRECT) {
		if (!stp_load_word(frame, &address, address, bytes))
			return false;
		address += row->extra;
	}
	if (row->rule == STP_UNWIND_LINKAGE &&
	    (short)(frame->registers[STP_RIP] % STP_STUB_BYTES) >= row->extra)
		address += bytes;

	if (row->rule == STP_UNWIND_REGISTER) {
		if (!stp_frame_knows(frame, row->extra))
			return false;
		frame->registers[STP_RIP] = frame->registers[row->extra];
	} else if (address <= frame->registers[STP_RSP] ||
		   !stp_load_return_address(frame, address - bytes, bytes)) {
		return false;
	}
	stp_restore_register(frame, STP_RBX, row->second_slot, address, bytes);
	stp_restore_register(frame, STP_RBP, row->fp_slot, address, bytes);
	frame->registers[STP_RSP] = address;
	frame->known &= STP_TRACKED_REGISTERS;
	frame->is_at_call = true;
	return true;
}

/* 32-bit programs */

static inline bool stp_leave_narrow_signal_frame(struct stp_frame *frame, unsigned long saved)
{
	unsigned long *registers = frame->registers;

	frame->known = STP_TRACKED_REGISTERS;
	frame->is_at_call = false;
	return stp_load_word(frame, &registers[STP_RIP], saved + STP_SIGCONTEXT_EIP, 4) &&
	       stp_load_word(frame, &registers[STP_RBP], saved + STP_SIGCONTEXT_EBP, 4) &&
	       stp_load_word(frame, &registers[STP_RBX], saved + STP_SIGCONTEXT_EBX, 4) &&
	       stp_load_word(frame, &registers[STP_RSP], saved + STP_SIGCONTEXT_ESP, 4);
}

/* staprun cannot see their vDSO, so its code is recognised by its bytes, the first one lowest. */
#define STP_CODE_OF_OLD_SIGRETURN 0x80cd00000077b858UL /* pop %eax; mov $119, %eax; int $0x80 */
#define STP_CODE_OF_SIGRETURN 0x80cd000000adb8UL       /* mov $173, %eax; int $0x80 */
#define STP_CODE_AFTER_SYSTEM_CALL 0xc3595a5dU	       /* pop %ebp; pop %edx; pop %ecx; ret */

/* So are the ends of a function, where the frame pointer is its caller's. */
#define STP_CODE_OF_ENTRY_MARK 0xfb1e0ff3U /* endbr32 */
#define STP_CODE_OF_PUSH 0x55		   /* push %ebp */
#define STP_CODE_AFTER_PUSH 0xe589	   /* mov %esp, %ebp */
#define STP_CODE_OF_UPROBE 0xcc
#define STP_CODE_OF_RETURN 0xc3
#define STP_CODE_OF_POPPING_RETURN 0xc2

static inline bool stp_is_outside_frame(unsigned long code)
{
	const stp_u8 first = (stp_u8)code;

	/* A probe hides the first byte. */
	if (first == STP_CODE_OF_PUSH || first == STP_CODE_OF_UPROBE)
		return (stp_u16)(code >> 8) == STP_CODE_AFTER_PUSH ||
		       (stp_u32)code >> 8 == STP_CODE_OF_ENTRY_MARK >> 8;
	return (stp_u32)code == STP_CODE_OF_ENTRY_MARK || first == STP_CODE_OF_RETURN ||
	       first == STP_CODE_OF_POPPING_RETURN;
}

static inline bool stp_narrow_step(struct stp_frame *frame, const struct stp_unwind_row *row)
{
	struct stp_unwind_row guess = { .rule = STP_UNWIND_DIRECT, .base = STP_RSP };
	const unsigned long top = frame->registers[STP_RSP];
	unsigned long code;

	if (row != &stp_frame_pointer_row && row->rule != STP_UNWIND_SIGNAL)
		return stp_follow_row(frame, row, 4);
	if (!stp_frame_load(frame, &code, frame->registers[STP_RIP]))
		code = 0;
	if (code == STP_CODE_OF_OLD_SIGRETURN)
		return stp_leave_narrow_signal_frame(frame, top + STP_SIGCONTEXT_IN_OLD_FRAME);
	if (code << 8 == STP_CODE_OF_SIGRETURN << 8)
		return stp_leave_narrow_signal_frame(frame, top + STP_SIGCONTEXT_IN_FRAME);
	if ((stp_u32)code == STP_CODE_AFTER_SYSTEM_CALL) {
		guess.offset = 16;
		guess.fp_slot = -16;
	} else if (!frame->is_at_call && stp_is_outside_frame(code)) {
		guess.offset = 4;
	} else if (!frame->is_at_call && (stp_u16)code == STP_CODE_AFTER_PUSH) {
		guess.offset = 8;
	} else {
		guess.offset = 8;
		guess.fp_slot = -8;
		guess.second_slot = STP_SLOT_LOST;
		guess.base = STP_RBP;
	}
	return stp_follow_row(frame, &guess, 4);
}

/* False if there is no caller, or it cannot be found. */
static inline bool stp_unwind_step(struct stp_frame *frame, const struct stp_unwind_row *row)
{
	if (stp_unlikely(frame->is_narrow))
		return stp_narrow_step(frame, row);
	if (row->rule == STP_UNWIND_SIGNAL)
		return stp_leave_signal_frame(frame);
	return stp_follow_row(frame, row, sizeof(long));
}

#endif
