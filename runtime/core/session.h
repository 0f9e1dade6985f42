/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A script's life, as the platform drives it: prepare, attach the sites, begin, run handlers, stop,
 * detach, end, release.
 */
#ifndef STP_CORE_SESSION_H
#define STP_CORE_SESSION_H

#include "../abi/script.h"
#include "platform.h"

enum stp_phase {
	STP_PHASE_STARTING,
	STP_PHASE_RUNNING,
	STP_PHASE_STOPPING,
};

struct stp_session {
	int phase;
	int error_count;
	_Bool has_failed;
	_Bool lacks_only_memory; /* Then what it gathered is sound, and is still reported. */
	stp_u64 cut_strings;
	stp_u64 hits_without_memory; /* They were abandoned, because the refill was late. */
	struct stp_context *contexts;
	stp_s64 first_actions; /* The first slice of every hit. */
	stp_s64 life_actions;  /* What the current begin, end or error probe was given. */
	/* From staprun's messages. */
	stp_s32 target;
	stp_s32 controller; /* staprun's process. */
	struct stp_timezone_message timezone;
};

extern struct stp_session stp_session;

/* Only then may a probe family run a handler. Pairs with stp_session_begin(). */
static inline _Bool stp_session_is_running(void)
{
	return __atomic_load_n(&stp_session.phase, __ATOMIC_ACQUIRE) == STP_PHASE_RUNNING;
}

/* Sets a scalar from the text after `name=`. False if the text does not suit its type. */
_Bool stp_set_global(const struct stp_global *global, const char *text);

/* Allocates the globals. On failure it sends the error and returns false; release is still due. */
_Bool stp_session_prepare(void);
/* Runs the begin probes. The script is then running, unless one of them ended it. */
void stp_session_begin(void);
/* No handler starts after this. Safe anywhere. */
void stp_session_stop(void);
/* Once no handler is running: the end or error probes, and the reports. */
void stp_session_end(void);
void stp_session_release(void);

/* The platform's allocator calls these. False if STP_MAXMEMORY does not allow that much more. */
_Bool stp_memory_charge(stp_size bytes);
void stp_memory_credit(stp_size bytes);
stp_size stp_memory_left(void);
/* Makes memory ready for growing arrays. It may sleep, and may run beside handlers. */
void stp_supply_refill(void);

/* Frees the variables of a thread that can have no more hits. Safe anywhere. */
void stp_forget_thread(stp_u64 thread);

/* NULL if there is no memory. No handler may be running during either. */
struct stp_context *stp_context_create(int cpu);
void stp_context_destroy(struct stp_context *c);

/* Sends what the handler printed, and reports the error that it ended with, if any. */
void stp_finish_hit(struct stp_context *c);
void stp_run_timed(struct stp_context *c, stp_handler handler);

#define STP_ACTIONS_PER_SLICE 256
#define STP_WORK_PER_SLICE 65536

static inline void stp_start_budget(struct stp_context *c)
{
	c->actions_left = stp_session.first_actions;
	c->work_left = STP_WORK_PER_SLICE;
	c->cached = 0;
}

/* Whether the hit is past its first slice, and past one of that many shares of its budget. */
_Bool stp_has_spent_share(const struct stp_context *c, stp_s64 shares);

/* Whether a handler that has returned left anything to do. */
static inline _Bool stp_is_unfinished(const struct stp_context *c)
{
	return ((stp_size)c->last_error | (stp_size)(c->print_at - c->print_start)) ||
	       (c->cached & (STP_CACHED_LONG_HIT | STP_CACHED_MEASURED));
}

/* The caller has claimed `c`, and has set its site, probe_type, regs, state and stack_floor. */
static inline void stp_call_handler(struct stp_context *c, stp_handler handler, _Bool is_timed)
{
	stp_start_budget(c);
	if (is_timed)
		stp_run_timed(c, handler);
	else
		handler(c);
	if (stp_unlikely(stp_is_unfinished(c)))
		stp_finish_hit(c);
}

static inline void stp_run_handler(struct stp_context *c, stp_handler handler)
{
	stp_call_handler(c, handler, stp_script.time_handlers);
}

/*
 * Messages to the user, safe anywhere. The formats know %s, %c, %d, %u and %x, with the flags,
 * width, precision and length of C's. An error ends the script with a failure.
 */
#define STP_PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
STP_PRINTF_LIKE(1) void stp_report_warning(const char *format, ...);
STP_PRINTF_LIKE(1) void stp_report_error(const char *format, ...);

#define stp_for_each_site(site, wanted)                                                            \
	for ((site) = stp_script.sites; (site) < stp_script.sites + stp_script.site_count;         \
	     (site)++)                                                                             \
		if ((site)->family == (wanted))

#endif
