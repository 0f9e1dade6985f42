/* SPDX-License-Identifier: GPL-2.0 */
/* How the call frame information of one kind of program names what a row needs. */
#ifndef STP_STACKS_FRAME_DIALECT_H
#define STP_STACKS_FRAME_DIALECT_H

#include <stdbool.h>

#include "../abi/image_tables.h"

struct stp_frame_dialect {
	stp_u16 elf_machine;
	stp_u8 word_bytes;
	bool has_link_register; /* Otherwise a call pushes its return address. */
	/* DWARF's numbers for the registers that a row has slots for. */
	stp_u8 frame_pointer, second;
	/* Each enum stp_register, by DWARF's number. */
	stp_u8 register_count;
	stp_u8 registers[32];
};

#endif
