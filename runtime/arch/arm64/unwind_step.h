/* SPDX-License-Identifier: GPL-2.0 */
/* From a frame to its caller's, by a row of abi/image_tables.h. For the kernel and the sampler. */
#ifndef STP_ARCH_UNWIND_STEP_H
#define STP_ARCH_UNWIND_STEP_H

#include "../../abi/image_tables.h"
#include "registers.h"

#define STP_ALL_REGISTERS ((1ULL << STP_REGISTER_COUNT) - 1)
#define STP_TRACKED_REGISTERS (1ULL << STP_PC | 1ULL << STP_SP | 1ULL << STP_FP)
#define STP_UNWINDS_NARROW_PROGRAMS false

/* Where the kernel's signal frame has x0. The rest follow as in enum stp_register. */
#define STP_SIGNAL_FRAME_REGISTERS 312

struct stp_frame {
	/* Where the stack pointer is not known, it is at least what this says. */
	unsigned long registers[STP_REGISTER_COUNT];
	stp_u64 known; /* A bit for each register. */
	/* Then pc is a return address, which may lie beyond the calling function. */
	bool is_at_call;
	bool is_narrow; /* Of a 32-bit program. */
};

/* The file that includes this one defines these two. Here a `slot` is the frame's address. */
static bool stp_frame_load(struct stp_frame *frame, unsigned long *word, unsigned long address);
static unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long slot);

/* For code that has no row. */
static const struct stp_unwind_row stp_frame_pointer_row = { .rule = STP_UNWIND_UNKNOWN };

static inline bool stp_frame_knows(const struct stp_frame *frame, unsigned int number)
{
	return number < STP_REGISTER_COUNT && frame->known & 1ULL << number;
}

#ifdef STP_BPF_TARGET
/* BPF has no instruction for it. A process gets no address above 48 bits unless it asks. */
static inline unsigned long stp_without_signature(unsigned long address)
{
	return address << 16 >> 16;
}
#else
/* The instruction is xpaclri, which does nothing on a processor that cannot sign pointers. */
static inline unsigned long stp_without_signature(unsigned long address)
{
	register unsigned long link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}
#endif

/* The frame pointer is already the caller's. */
static inline bool stp_enter_caller(struct stp_frame *frame, unsigned long return_address,
				    unsigned long address, bool is_exact)
{
	frame->registers[STP_PC] =
		stp_unreplaced_return_address(stp_without_signature(return_address), address);
	frame->registers[STP_SP] = address;
	frame->known &= STP_TRACKED_REGISTERS & ~(1ULL << STP_SP);
	frame->known |= (stp_u64)is_exact << STP_SP;
	frame->is_at_call = true;
	return true;
}

static inline void stp_restore_frame_pointer(struct stp_frame *frame, unsigned long from)
{
	if (stp_frame_load(frame, &frame->registers[STP_FP], from))
		frame->known |= 1ULL << STP_FP;
	else
		frame->known &= ~(1ULL << STP_FP);
}

/* A frame record may be anywhere in its frame, so it does not give the caller's stack pointer. */
static inline bool stp_follow_frame_pointer(struct stp_frame *frame)
{
	const unsigned long record = frame->registers[STP_FP], end = record + 2 * sizeof(long);
	unsigned long return_address;

	if (!stp_frame_knows(frame, STP_FP) || end <= frame->registers[STP_SP] ||
	    !stp_frame_load(frame, &return_address, record + sizeof(long)))
		return false;
	stp_restore_frame_pointer(frame, record);
	return stp_enter_caller(frame, return_address, end, false);
}

static inline bool stp_load_signalled(struct stp_frame *frame, enum stp_register number)
{
	return stp_frame_load(frame, &frame->registers[number],
			      frame->registers[STP_SP] + STP_SIGNAL_FRAME_REGISTERS +
				      number * sizeof(long));
}

static inline bool stp_leave_signal_frame(struct stp_frame *frame)
{
	/* The kernel leaves a frame record too, which leads to the interrupted code's caller. */
	if (!stp_frame_knows(frame, STP_SP))
		return stp_follow_frame_pointer(frame);
	frame->known = STP_TRACKED_REGISTERS | 1ULL << STP_LR;
	frame->is_at_call = false;
	return stp_load_signalled(frame, STP_PC) && stp_load_signalled(frame, STP_FP) &&
	       stp_load_signalled(frame, STP_LR) && stp_load_signalled(frame, STP_SP);
}

/*
 * Go keeps the return address at the stack pointer, and the caller's frame pointer below that,
 * where a copy of the stack does not reach. A frame pointer is a word below its stack pointer.
 */
static inline bool stp_leave_go_frame(struct stp_frame *frame, stp_s32 depth)
{
	const unsigned long bottom = frame->registers[STP_SP];
	unsigned long return_address = frame->registers[STP_LR], saved;

	/* Frame pointers lead further: across switches of stack. */
	if (!stp_frame_knows(frame, STP_LR) &&
	    (!depth || !stp_frame_knows(frame, STP_SP) ||
	     stp_frame_load(frame, &saved, frame->registers[STP_FP])))
		return stp_follow_frame_pointer(frame);
	if (depth) {
		if (!stp_frame_load(frame, &return_address, bottom))
			return false;
		frame->registers[STP_FP] = bottom + depth - sizeof(long);
		frame->known |= 1ULL << STP_FP;
	}
	return stp_enter_caller(frame, return_address, bottom + depth, true);
}

/* From the row's base register. */
static inline long stp_slot_distance(const struct stp_unwind_row *row, short slot)
{
	return slot < 0 ? (long)row->offset + slot : slot - STP_SLOT_AT_BASE;
}

static inline bool stp_slot_is_in_frame(short slot)
{
	return slot < 0 || slot >= STP_SLOT_AT_BASE;
}

static inline bool stp_find_base(const struct stp_frame *frame, const struct stp_unwind_row *row,
				 unsigned long *base)
{
	if (stp_frame_knows(frame, row->base)) {
		*base = frame->registers[row->base];
		return true;
	}
	/* A function that saves the frame pointer points it at the saved one. */
	*base = frame->registers[STP_FP] - stp_slot_distance(row, row->fp_slot);
	if (!stp_frame_knows(frame, STP_FP) || !stp_slot_is_in_frame(row->fp_slot))
		*base = frame->registers[STP_SP];
	return row->base == STP_SP;
}

/* False if there is no caller, or it cannot be found. */
static inline bool stp_unwind_step(struct stp_frame *frame, const struct stp_unwind_row *row)
{
	const unsigned int holder = row->rule == STP_UNWIND_REGISTER ? row->extra : (short)STP_LR;
	unsigned long base, address, return_address;

	if (row->rule == STP_UNWIND_OUTERMOST)
		return false;
	if (row->rule == STP_UNWIND_SIGNAL)
		return stp_leave_signal_frame(frame);
	if (row->rule == STP_UNWIND_GO)
		return stp_leave_go_frame(frame, row->offset);
	if ((row->rule != STP_UNWIND_DIRECT && row->rule != STP_UNWIND_REGISTER) ||
	    !stp_find_base(frame, row, &base))
		return stp_follow_frame_pointer(frame);
	address = base + row->offset;

	if (row->second_slot == STP_SLOT_UNCHANGED && stp_frame_knows(frame, holder))
		return_address = frame->registers[holder];
	else if (!stp_slot_is_in_frame(row->second_slot))
		return stp_follow_frame_pointer(frame);
	else if (address <= frame->registers[STP_SP] ||
		 !stp_frame_load(frame, &return_address,
				 base + stp_slot_distance(row, row->second_slot)))
		return false;
	if (stp_slot_is_in_frame(row->fp_slot))
		stp_restore_frame_pointer(frame, base + stp_slot_distance(row, row->fp_slot));
	else if (row->fp_slot != STP_SLOT_UNCHANGED)
		frame->known &= ~(1ULL << STP_FP);
	return stp_enter_caller(frame, return_address, address, true);
}

#endif
