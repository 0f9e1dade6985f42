// SPDX-License-Identifier: GPL-2.0
/* The per-CPU contexts. */
#include <linux/kallsyms.h>

#include "frame.h"
#include "transport/transport.h"
#include STP_ARCH_KERNEL_FILE(machine.h)

static struct stp_cpu_state *create_cpu_state(unsigned int cpu)
{
	size_t frames = stp_stack_depth();
	struct stp_cpu_state *state;

	state = stp_allocate_table(1, struct_size(state, frames, frames) + KSYM_SYMBOL_LEN);
	if (!state)
		return NULL;
	state->ring = stp_trace_ring(cpu);
	state->symbol = (char *)&state->frames[frames];
	return state;
}

/* Every possible CPU gets one, so that a CPU which comes online later is traced too. */
int stp_contexts_create(void)
{
	unsigned int cpu;

	stp_overload_prepare(stp_is_emulated());
	for_each_possible_cpu(cpu) {
		struct stp_context *c = stp_context_create(cpu);

		if (!c) {
			stp_report_error("there is no memory for the handlers of CPU %u; "
					 "lower -DMAXNESTING or -DMAXSTRINGLEN",
					 cpu);
			return -ENOMEM;
		}
		per_cpu(stp_cpu_context, cpu) = c;
		c->platform = create_cpu_state(cpu);
		if (!c->platform)
			return -ENOMEM;
	}
	return stp_losses_create() ? stp_refillers_create() : -ENOMEM;
}

void stp_contexts_destroy(void)
{
	struct stp_context *c;

	stp_refillers_destroy();
	stp_losses_destroy();
	while ((c = stp_session.contexts)) {
		stp_platform_free(c->platform);
		stp_context_destroy(c);
	}
}
