/* SPDX-License-Identifier: GPL-2.0 */
/* How the parts of the kernel runtime's frame call each other. Probe families use family.h. */
#ifndef STP_LINUX_FRAME_H
#define STP_LINUX_FRAME_H

#include "family.h"
#include "overload.h"

/* run.c. The receivers of START and EXIT call these, one at a time. */
void stp_start_script(stp_s32 target);
void stp_end_script(void);
/* At an unload, whether or not the script has ended. */
void stp_abandon_script(void);

/* families.c */
int stp_families_attach(void);
void stp_families_begin(void);
/* From a timer: recomputes the conditions, and has the sites rearmed if any changed. */
void stp_families_check_conditions(void);
/* Has the sites rearmed, and waits for that. False if the script has stopped, or failed at it. */
bool stp_families_rearm(void);
/* Undoes as much as was done. On return no handler is running. */
void stp_families_detach(void);
/* After the end probes. */
void stp_families_release(void);

/* attaching.c */
/* Makes an attach that is under way give up. Safe anywhere. */
void stp_cancel_attach(void);
/* Starts the grace period of stp_wait_for_rcu(). */
void stp_note_detach(void);

/* anchors.c. All but the first two need the lock that families.c holds around its hooks. */
struct module;
int stp_anchors_create(void);
void stp_anchors_destroy(void);
int stp_anchors_find_loaded_modules(void);
/* These two return whether any anchor changed. */
bool stp_anchors_add_module(struct module *module);
bool stp_anchors_remove_module(struct module *module);

/* contexts.c */
int stp_contexts_create(void);
void stp_contexts_destroy(void);

/* serial.c */
/* Whether `c` is running a begin, end or error probe. */
bool stp_context_is_serial(const struct stp_context *c);
/* If such a probe may sleep here, calls `work`, which may allocate, and returns true. */
bool stp_run_preemptibly(struct stp_context *c, void (*work)(void *), void *argument);

/* stack_room.c */
/* Notes the bounds of the current stack in `c`. False if a hit has no room there. */
bool stp_measure_stack(struct stp_context *c);
/* A hit that was skipped had no room to compose this error, so it only stopped the script. */
void stp_report_too_many_skips(void);
bool stp_stack_can_allocate(void);
/* The bytes that must be free. */
unsigned long stp_stack_for_a_hit(void);
/* Within a hit. */
bool stp_stack_is_half_free(const struct stp_context *c);

/* refill.c */
int stp_refillers_create(void);
/* Once no handler is running. It waits for the refills that are. */
void stp_refillers_destroy(void);

struct stp_stack {
	unsigned long low, high;
};

/* What c->platform points to. */
struct stp_cpu_state {
	struct stp_ring *ring;

	struct stp_overload overload;
	/* The interrupt and exception stacks that hits have run on. */
	struct stp_stack own_stacks[8];
	u32 own_stacks_found;

	/* For the natives that unwind and name the kernel's stack. */
	char *symbol;
	u32 frame_count;
	bool stack_is_cut;
	unsigned long frames[];
};

/* The length of `frames`. */
static inline u32 stp_stack_depth(void)
{
	return clamp_t(stp_s64, stp_script.limits.backtrace, 2, 4096);
}

static inline struct stp_cpu_state *stp_cpu_state(struct stp_context *c)
{
	return c->platform;
}

#endif
