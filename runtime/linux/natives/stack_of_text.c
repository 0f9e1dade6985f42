// SPDX-License-Identifier: GPL-2.0
/* The number of a kernel stack that is given as text, as another task's is. */
#include "core/internal.h"
#include "core/native.h"
#include "core/stack_store.h"
#include "stacks/stacks.h"

STP_LONG_NATIVE(kernel_stack_id_of, const struct stp_string *stack)
{
	const struct stp_stack_node *node = STP_NULL;

	stp_owe_work(c, (stp_s64)stack->length * 4 * STP_COST_OF_SCANNED_BYTE);
	/* The outermost frame is the last word, and each is a return address. */
	for (stp_u32 at = stack->length; at-- > 0;) {
		const char *digits = &stack->text[at];

		if (stack->text[at] == ' ' || (at && stack->text[at - 1] != ' '))
			continue;
		node = stp_push_frame(c, node, STP_FRAME_KERNEL,
				      (stp_u64)stp_parse_number(&digits, 16) - 1);
		if (!node)
			break;
	}
	return node ? (stp_s64)node->id : 0;
}
