// SPDX-License-Identifier: GPL-2.0
#include "stack_room.h"

#include "areas.h"
#include "tasks.h"

#define FEWEST_PARTS_OF_TASK 4

stp_u64 stp_roomy_stack_parts[STP_KNOWN_STACK_PARTS];

static _Bool is_last_part(stp_u64 part)
{
	stp_u64 last_of_task = STP_WORD_OF(bpf_task(), task_struct, stack) / STP_STACK_PART_BYTES;
	char byte;

	if (part - last_of_task < FEWEST_PARTS_OF_TASK)
		return part == last_of_task;
	if (STP_INTERRUPT_STACK_ALIGNMENT > STP_STACK_PART_BYTES)
		return part * STP_STACK_PART_BYTES % STP_INTERRUPT_STACK_ALIGNMENT == 0;
	/* To fault on the guard page takes stack too, so this comes last. */
	return bpf_read_kernel(&byte, sizeof(byte), part * STP_STACK_PART_BYTES - 1) != 0;
}

_Bool stp_look_for_stack_room(const struct stp_site *site)
{
	stp_u64 part = stp_runner->shared.kernel_stack / STP_STACK_PART_BYTES;

	if (!is_last_part(part)) {
		stp_roomy_stack_parts[part % STP_KNOWN_STACK_PARTS] = part;
		return 1;
	}
	if (stp_session_is_running())
		stp_count_loss(STP_LOSS_LOW_STACK, site, 1);
	return 0;
}
