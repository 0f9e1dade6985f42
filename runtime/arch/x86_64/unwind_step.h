/* SPDX-License-Identifier: GPL-2.0 */
/* From a frame to its caller's, by a row of abi/image_tables.h. For the kernel and the sampler. */
#ifndef STP_ARCH_UNWIND_STEP_H
#define STP_ARCH_UNWIND_STEP_H

#include "../../abi/image_tables.h"
#include "registers.h"

#define STP_ALL_REGISTERS ((1U << STP_REGISTER_COUNT) - 1)
#define STP_TRACKED_REGISTERS (1U << STP_RIP | 1U << STP_RSP | 1U << STP_RBP | 1U << STP_RBX)
#define STP_STUB_BYTES 16

/* Where the kernel's ucontext has the registers. */
enum {
	STP_UCONTEXT_RBP = 120,
	STP_UCONTEXT_RBX = 128,
	STP_UCONTEXT_RSP = 160,
	STP_UCONTEXT_RIP = 168,
};

struct stp_frame {
	unsigned long registers[STP_REGISTER_COUNT];
	stp_u32 known; /* A bit for each register. */
	/* Then rip is a return address, which may lie beyond the calling function. */
	bool is_at_call;
};

/* The file that includes this one defines these two. */
static bool stp_frame_load(struct stp_frame *frame, unsigned long *word, unsigned long address);
static unsigned long stp_true_return_address(unsigned long address, unsigned long slot);

/* For code that has no row. */
static const struct stp_unwind_row stp_frame_pointer_row = {
	.offset = 2 * sizeof(long),
	.rbp_slot = -2 * (short)sizeof(long),
	.rbx_slot = STP_SLOT_LOST,
	.rule = STP_UNWIND_DIRECT,
	.base = STP_RBP,
};

static inline bool stp_frame_knows(const struct stp_frame *frame, unsigned int number)
{
	return number < STP_REGISTER_COUNT && frame->known & 1U << number;
}

static inline bool stp_load_return_address(struct stp_frame *frame, unsigned long slot)
{
	if (!stp_frame_load(frame, &frame->registers[STP_RIP], slot))
		return false;
	frame->registers[STP_RIP] = stp_true_return_address(frame->registers[STP_RIP], slot);
	return true;
}

static inline void stp_restore_register(struct stp_frame *frame, enum stp_register number,
					short slot, unsigned long address)
{
	unsigned long from = slot == STP_SLOT_AT_RBP ? frame->registers[STP_RBP] : address + slot;

	if (slot == STP_SLOT_UNCHANGED)
		return;
	if (slot != STP_SLOT_LOST && stp_frame_load(frame, &frame->registers[number], from))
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

/* False if there is no caller, or it cannot be found. */
static inline bool stp_unwind_step(struct stp_frame *frame, const struct stp_unwind_row *row)
{
	unsigned long address;

	if (row->rule == STP_UNWIND_SIGNAL)
		return stp_leave_signal_frame(frame);
	if (row->rule == STP_UNWIND_OUTERMOST || !stp_frame_knows(frame, row->base))
		return false;
	address = frame->registers[row->base] + row->offset;
	if (row->rule == STP_UNWIND_INDIRECT) {
		if (!stp_frame_load(frame, &address, address))
			return false;
		address += row->extra;
	}
	if (row->rule == STP_UNWIND_LINKAGE &&
	    (short)(frame->registers[STP_RIP] % STP_STUB_BYTES) >= row->extra)
		address += sizeof(long);

	if (row->rule == STP_UNWIND_REGISTER) {
		if (!stp_frame_knows(frame, row->extra))
			return false;
		frame->registers[STP_RIP] = frame->registers[row->extra];
	} else if (address <= frame->registers[STP_RSP] ||
		   !stp_load_return_address(frame, address - sizeof(long))) {
		return false;
	}
	stp_restore_register(frame, STP_RBX, row->rbx_slot, address);
	stp_restore_register(frame, STP_RBP, row->rbp_slot, address);
	frame->registers[STP_RSP] = address;
	frame->known &= STP_TRACKED_REGISTERS;
	frame->is_at_call = true;
	return true;
}

#endif
