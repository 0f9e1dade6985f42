/* SPDX-License-Identifier: GPL-2.0 */
/* What function_hooks.c, which hooks, shares with the files whose code runs at a hit. */
#ifndef STP_LINUX_PROBES_HOOKED_FUNCTION_H
#define STP_LINUX_PROBES_HOOKED_FUNCTION_H

#include <linux/rculist.h>

#include "../compat/ftrace.h"
#include "../family.h"

/* One function's start, with all its sites. It lasts as long as the script. */
struct stp_function {
	struct hlist_node link;
	unsigned long call; /* Its ftrace call, while it is hooked. */
	unsigned long address;
	/* In the script's order. Each list ends with NULL. */
	const struct stp_site **entries, **returns;
	/* The site, if the function has just that one. */
	const struct stp_site *only_entry, *only_return;
	u64 mark; /* For its calls' frames. */
	u32 entry_words, stack_arguments;
	unsigned long entry_data_offset; /* In such a frame. */
	/* The part of a task's stack where a call needs a frame and nothing else. Often none. */
	unsigned long plain_start, plain_bytes;
	bool is_hooked;
};

struct stp_function_table {
	struct stp_function *functions;
	struct hlist_head *buckets;
	unsigned long mask;
};

extern struct stp_function_table stp_function_table;

static __always_inline struct hlist_head *stp_function_bucket(unsigned long call)
{
	/* Functions are aligned, and lie at all distances from each other. */
	return &stp_function_table
			.buckets[(call + MCOUNT_INSN_SIZE) >> 4 & stp_function_table.mask];
}

/* Unregistering from ftrace waits for those who search, as a grace period would. */
static __always_inline struct stp_function *stp_function_at(unsigned long call)
{
	struct stp_function *function;

	hlist_for_each_entry_rcu_notrace(function, stp_function_bucket(call),
					 link) if (likely(function->call == call)) return function;
	return NULL;
}

/* ftrace may call from the depths of the idle loop, where a handler could not rely on RCU. */
static __always_inline bool stp_may_be_deep_in_idle(void)
{
	return unlikely(current->flags & PF_IDLE);
}

/* Whether the hit has run. If not, it is for stp_run_entry_sites(). */
static __always_inline bool stp_run_only_entry(const struct stp_function *function,
					       struct pt_regs *regs)
{
	struct stp_hit hit;

	if (unlikely(!function->only_entry) || stp_may_be_deep_in_idle() ||
	    !stp_hit_begin_plainly(&hit, function->only_entry, _STP_PROBE_HANDLER_KPROBE, regs))
		return false;
	hit.c->state.code.address = function->address;
	stp_hit_run(&hit, hit.c->site->handler);
	stp_hit_end(&hit);
	return true;
}

/* stp_hit_begin(), for the cases that are not worth code of their own. */
bool stp_begin_function_hit(struct stp_hit *hit, const struct stp_function *function,
			    const struct stp_site *site, struct pt_regs *regs);
void stp_run_entry_sites(const struct stp_function *function, struct pt_regs *regs);

/* function_entries.c */
void stp_on_function_entry(unsigned long call, unsigned long caller, struct ftrace_ops *ftrace,
			   struct ftrace_regs *ftrace_regs);

/* trampoline.c */
/* False if the keeper is not loaded, or is full. `function_count` is of those with returns. */
bool stp_trampoline_start(unsigned int function_count);
/* Gives it its mark. False if its frames would be too large. */
bool stp_trampoline_accept(struct stp_function *function);
/* Once handlers run. */
void stp_trampoline_ease(struct stp_function *function);
int stp_trampoline_register(struct ftrace_ops *ftrace);
void stp_trampoline_unregister(struct ftrace_ops *ftrace);
void stp_trampoline_stop(void);
void stp_trampoline_release(void);

#endif
