/* SPDX-License-Identifier: GPL-2.0 */
/* What staprun and the sampler need to make the rows of abi/image_tables.h. */
#ifndef STP_ARCH_UNWIND_ROWS_H
#define STP_ARCH_UNWIND_ROWS_H

#include <elf.h>

#include "../../stacks/frame_dialect.h"
#include "processor.h"

static const struct stp_frame_dialect stp_frame_dialects[] = {
	{ .elf_machine = EM_AARCH64,
	  .word_bytes = 8,
	  .has_link_register = true,
	  .frame_pointer = 29,
	  .second = 30,
	  .register_count = 32,
	  .registers = { STP_DWARF_REGISTERS } },
};

/* Nothing describes a linker's stubs, or the vDSO. */
#define STP_GLUE_LACKS_FRAME_INFORMATION true

#define STP_GLUE_NAME_SIGRETURN 0xd2801168U /* mov x8, #__NR_rt_sigreturn */
#define STP_GLUE_CALL_KERNEL 0xd4000001U    /* svc #0 */
#define STP_GLUE_PUSH 0xa9bf7bf0U	    /* stp x16, x30, [sp, #-16]! */
#define STP_GLUE_LONGEST_STUB 8

/* 0, which is no instruction, outside the code. */
static inline stp_u32 stp_glue_instruction(const char *code, stp_size bytes, stp_size index)
{
	stp_u32 instruction = 0;

	if (index < bytes / sizeof(instruction))
		__builtin_memcpy(&instruction, code + index * sizeof(instruction),
				 sizeof(instruction));
	return instruction;
}

/* A hint, such as bti, or an adrp, add or ldr into x16 or x17, which are the linker's to use. */
static inline bool stp_glue_prepares_jump(stp_u32 instruction)
{
	return (instruction & 0xfffff01f) == 0xd503201f ||
	       (instruction & 0x9f00001e) == 0x90000010 ||
	       (instruction & 0xffc0001e) == 0x91000010 || (instruction & 0xffc0001e) == 0xf9400010;
}

/* br x16, or br x17 */
static inline bool stp_glue_jumps(stp_u32 instruction)
{
	return (instruction & 0xffffffdf) == 0xd61f0200;
}

/* sub sp, sp, #N, or a store of a pair that lowers sp first */
static inline bool stp_glue_makes_frame(stp_u32 instruction)
{
	return (instruction & 0xff8003ff) == 0xd10003ff || (instruction & 0xffe003e0) == 0xa9a003e0;
}

/* These two go by the instructions. `at` is an offset in `code`. */

static inline struct stp_unwind_row stp_row_of_vdso(const char *code, stp_size bytes, stp_size at)
{
	const stp_size index = at / STP_INSTRUCTION_ALIGNMENT;

	/* A return address is looked up a byte early, and a thread in the call is just past it. */
	for (stp_size first = index - 2; first != index + 2; first++)
		if (stp_glue_instruction(code, bytes, first) == STP_GLUE_NAME_SIGRETURN &&
		    stp_glue_instruction(code, bytes, first + 1) == STP_GLUE_CALL_KERNEL)
			return (struct stp_unwind_row){ .rule = STP_UNWIND_SIGNAL };
	/* The clocks come first, and are leaves. From the first frame on, frame pointers serve. */
	for (stp_size earlier = 0; earlier < index; earlier++)
		if (stp_glue_makes_frame(stp_glue_instruction(code, bytes, earlier)))
			return (struct stp_unwind_row){};
	return (struct stp_unwind_row){ .rule = STP_UNWIND_DIRECT, .base = STP_SP };
}

static inline struct stp_unwind_row stp_row_of_stub(const char *code, stp_size bytes, stp_size at)
{
	const stp_size index = at / STP_INSTRUCTION_ALIGNMENT;
	struct stp_unwind_row row = { .rule = STP_UNWIND_DIRECT, .base = STP_SP };

	/* The stub that calls the dynamic linker pushes two words. */
	for (stp_size earlier = index - 1; earlier != index - STP_GLUE_LONGEST_STUB; earlier--) {
		const stp_u32 instruction = stp_glue_instruction(code, bytes, earlier);

		if (instruction == STP_GLUE_PUSH)
			row.offset = 2 * sizeof(stp_u64);
		if (!stp_glue_prepares_jump(instruction))
			break;
	}
	for (stp_size later = index; later != index + STP_GLUE_LONGEST_STUB; later++) {
		const stp_u32 instruction = stp_glue_instruction(code, bytes, later);

		if (stp_glue_jumps(instruction))
			return row;
		if (instruction != STP_GLUE_PUSH && !stp_glue_prepares_jump(instruction))
			break;
	}
	return (struct stp_unwind_row){};
}

/* For Go's code that has `depth` bytes on the stack. */
static inline struct stp_unwind_row stp_row_of_go(stp_s32 depth, stp_s32 word_bytes)
{
	(void)word_bytes;
	return (struct stp_unwind_row){ .offset = depth, .rule = STP_UNWIND_GO, .base = STP_SP };
}

#endif
