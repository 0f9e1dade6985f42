// SPDX-License-Identifier: GPL-2.0
/* Raw tracepoints. The cookie is the site, and the words are its arguments. */
#include "../stack_room.h"

#define COPY(index) (stp_own_context->state.arguments[index] = stp_runner->shared.words[index])
#define COPY_THREE(first) (COPY(first), COPY((first) + 1), COPY((first) + 2))

_Static_assert(STP_MAX_ARGUMENTS == 12, "run() copies that many");

STP_INLINE void run(_Bool has_many)
{
	const struct stp_site *site = stp_site_of_cookie();

	if (!stp_hit_begin_with_room(site, _STP_PROBE_HANDLER_TRACEPOINT, STP_NULL))
		return;
	/* A loop would leave the chunk at each turn. */
	COPY_THREE(0);
	if (has_many) {
		COPY_THREE(3);
		COPY_THREE(6);
		COPY_THREE(9);
	}
	stp_hit_run(stp_own_context, site->handler);
}

void stp_bpf_on_tracepoint(void)
{
	run(1);
}

void stp_bpf_on_tracepoint_of_3(void)
{
	run(0);
}
