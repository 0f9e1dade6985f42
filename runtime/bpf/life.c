// SPDX-License-Identifier: GPL-2.0
/* The steps of a script's life, which the host calls in turn, and interprets. */
#include "../core/records.h"
#include "../core/supply.h"
#include "hit.h"
#include "kernel.h"
#include "stacks/space.h"

enum {
	STACK_POINTER = 2,
	RUNNER = 3,
	CONTEXT = 4
};

_Static_assert(sizeof(struct stp_whole_runner) == STP_BPF_RUNNER_BYTES, "programs count on it");

static _Bool is_prepared;

/* The host gives its own runner a stack before anything else. */
static _Bool equip(struct stp_whole_runner *runner, int cpu)
{
	stp_size stack_bytes = runner->is_host ? 0 : stp_bpf_shared.stack_bytes;
	struct stp_context *c = stp_context_create(cpu);
	char *memory = stp_platform_allocate(stack_bytes + sizeof(stp_u32) + STP_MAX_PAYLOAD);

	if (!c || !memory)
		return 0;
	c->platform = stp_stack_space_create();
	if (!c->platform)
		return 0;
	runner->message = memory + stack_bytes;
	runner->shared.registers[CONTEXT] = (stp_u64)c;
	if (runner->is_host)
		return 1;
	runner->shared.registers[RUNNER] = (stp_u64)runner;
	runner->shared.registers[STACK_POINTER] = runner->shared.stack_top =
		(stp_u64)runner->message;
	return 1;
}

_Bool stp_bpf_host_equip(void)
{
	stp_runner->is_host = 1;
	stp_record_form = stp_bpf_shared.record_form;
	stp_session.timezone = stp_bpf_shared.timezone;
	stp_session.target = stp_bpf_shared.target;
	stp_session.controller = stp_bpf_shared.controller;
	return equip(stp_runner, 0);
}

_Bool stp_bpf_host_set(const struct stp_global *global, const char *text)
{
	return stp_set_global(global, text);
}

_Bool stp_bpf_host_prepare(void)
{
	struct stp_whole_runner *runners = (void *)stp_bpf_shared.runners;

	for (stp_u32 i = 0; i < stp_bpf_shared.cpu_count * STP_BPF_RUNNERS_PER_CPU; i++) {
		if (!equip(&runners[i], (int)(i / STP_BPF_RUNNERS_PER_CPU))) {
			stp_report_error("there is no memory for the handlers' frames; "
					 "lower -DMAXSTRINGLEN or -DMAXNESTING");
			return 0;
		}
	}
	stp_overload_prepare(stp_bpf_shared.is_emulated);
	is_prepared = stp_losses_create() && stp_session_prepare();
	return is_prepared;
}

/* The supply's budget, and its reserve for end probes. */
stp_size stp_bpf_host_room_wanted(void)
{
	return stp_supply_is_expected() ? stp_supply_most() : 0;
}

/* This spares the host a search of the kernel's types. */
_Bool stp_bpf_host_may_mask_interrupts(void)
{
	return STP_OFFSET(bpf_verifier_state, active_irq_id) >= 0;
}

void stp_bpf_host_begin(void)
{
	stp_session_begin();
}

void stp_bpf_host_stop(void)
{
	stp_session_stop();
}

void stp_bpf_host_end(void)
{
	if (is_prepared)
		stp_session_end();
	stp_count_loss(STP_LOSS_HELD_BELOW, STP_NULL, stp_bpf_shared.hits_without_runner);
	stp_report_losses();
}

void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument)
{
	if (stp_bpf_shared.runs_life_in_kernel)
		bpf_ask_host(STP_BPF_RUN_IN_KERNEL, (long)work, (long)argument, 0, 0);
	else
		work(stp_own_context, argument);
}

void stp_bpf_on_life(void)
{
	void (*work)(struct stp_context * c, const void *argument) =
		(void *)stp_runner->shared.words[0];

	work(stp_own_context, (const void *)stp_runner->shared.words[1]);
}
