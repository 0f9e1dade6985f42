/* SPDX-License-Identifier: GPL-2.0 */
/* What staprun and the sampler need to make the rows of abi/image_tables.h. */
#ifndef STP_ARCH_UNWIND_ROWS_H
#define STP_ARCH_UNWIND_ROWS_H

#include <elf.h>

#include "../../stacks/frame_dialect.h"
#include "registers.h"

/* The first is that of 64-bit programs. */
static const struct stp_frame_dialect stp_frame_dialects[] = {
	{ .elf_machine = EM_X86_64,
	  .word_bytes = 8,
	  .frame_pointer = 6,
	  .second = 3,
	  .register_count = 17,
	  .registers = { STP_DWARF_REGISTERS, STP_RIP } },
	{ .elf_machine = EM_386,
	  .word_bytes = 4,
	  .frame_pointer = 5,
	  .second = 3,
	  .register_count = 9,
	  .registers = { STP_RAX, STP_RCX, STP_RDX, STP_RBX, STP_RSP, STP_RBP, STP_RSI, STP_RDI,
			 STP_RIP } },
};

/* Linkers describe their stubs, and the vDSO describes itself. */
#define STP_GLUE_LACKS_FRAME_INFORMATION false

static inline struct stp_unwind_row stp_row_of_stub(const char *code, stp_size bytes, stp_size at)
{
	(void)code, (void)bytes, (void)at;
	return (struct stp_unwind_row){};
}

static inline struct stp_unwind_row stp_row_of_vdso(const char *code, stp_size bytes, stp_size at)
{
	return stp_row_of_stub(code, bytes, at);
}

/* For Go's code that has `depth` bytes on the stack. Unknown where the frame pointer serves. */
static inline struct stp_unwind_row stp_row_of_go(stp_s32 depth, stp_s32 word_bytes)
{
	if (depth)
		return (struct stp_unwind_row){};
	return (struct stp_unwind_row){ .offset = word_bytes,
					.rule = STP_UNWIND_DIRECT,
					.base = STP_RSP };
}

#endif
