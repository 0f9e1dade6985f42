// SPDX-License-Identifier: GPL-2.0
#include "records.h"
#include "stack_store.h"
#include "supply.h"

_Bool stp_session_prepare(void)
{
	stp_budget_prepare();
	stp_session.cut_strings += stp_script.cut_literals;
	return stp_memory_enforce() && stp_globals_create() && stp_thread_storage_create() &&
	       stp_stack_store_create() && stp_kept_strings_create() && stp_timing_create();
}

void stp_session_release(void)
{
	stp_globals_destroy();
	stp_stripes_destroy();
	stp_thread_storage_destroy();
	stp_stack_store_destroy();
	stp_kept_strings_destroy();
	stp_timing_destroy();
}

static void run_life_site(struct stp_context *c, const void *site)
{
	c->site = site;
	c->probe_type = _STP_PROBE_HANDLER_BEEN;
	c->regs = STP_NULL;
	stp_run_handler(c, c->site->handler);
}

/* Enough to go through all that the script has collected. */
static stp_s64 actions_at_end(void)
{
	stp_s64 actions;

	if (__builtin_mul_overflow(stp_count_elements(), stp_script.limits.actions_per_element,
				   &actions) ||
	    __builtin_add_overflow(actions, stp_script.limits.life_actions, &actions))
		return STP_NO_LIMIT;
	return actions;
}

static _Bool is_due(enum stp_life_event event)
{
	if (event == STP_LIFE_BEGIN)
		return __atomic_load_n(&stp_session.phase, __ATOMIC_RELAXED) == STP_PHASE_STARTING;
	if (event == STP_LIFE_END && stp_session.lacks_only_memory)
		return 1;
	return stp_session.has_failed == (event == STP_LIFE_ERROR);
}

/* As in `probe end, error`, whose handler is to run once. */
static _Bool will_run_as_error(const struct stp_site *site)
{
	const struct stp_site *other;

	if (site->life.event != STP_LIFE_END || !stp_session.has_failed)
		return 0;
	stp_for_each_site(other, STP_FAMILY_LIFE) {
		if (other->life.event == STP_LIFE_ERROR && other->handler == site->handler)
			return 1;
	}
	return 0;
}

static void run_life_sites(enum stp_life_event event)
{
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_LIFE) {
		if (site->life.event != event || !is_due(event) || will_run_as_error(site))
			continue;
		stp_session.life_actions =
			event == STP_LIFE_BEGIN ? stp_script.limits.life_actions : actions_at_end();
		stp_platform_run_serial(run_life_site, site);
	}
}

void stp_session_begin(void)
{
	int starting = STP_PHASE_STARTING;

	stp_share_caches_prepare();
	stp_records_begin();
	run_life_sites(STP_LIFE_BEGIN);
	if (stp_script.has_growing_handlers)
		stp_supply_refill();
	/* Pairs with stp_session_is_running(): begin probes write globals with no lock. */
	__atomic_compare_exchange_n(&stp_session.phase, &starting, STP_PHASE_RUNNING, 0,
				    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static void report_shortages(void)
{
	stp_u64 cuts = stp_session.cut_strings, hits = stp_session.hits_without_memory;

	if (cuts)
		stp_report_warning("%llu string%s cut short; -DMAXSTRINGLEN is %zu", cuts,
				   cuts == 1 ? " was" : "s were", stp_string_limit() + 1);
	if (hits)
		stp_report_warning("%llu hit%s abandoned because an array grew faster than memory "
				   "could be made ready; "
				   "give it room beforehand, as in 'global a[N]'",
				   hits, hits == 1 ? " was" : "s were");
}

void stp_session_end(void)
{
	stp_supply_open_reserve();
	stp_move_shares();
	run_life_sites(STP_LIFE_END);
	for (stp_u32 i = 0; i < stp_script.global_count && is_due(STP_LIFE_END); i++) {
		if (stp_script.globals[i].is_reported)
			stp_platform_run_serial(stp_report_global, &stp_script.globals[i]);
	}
	run_life_sites(STP_LIFE_ERROR);
	if (stp_script.time_handlers)
		stp_platform_run_serial(stp_report_timing, STP_NULL);
	if (stp_script.suppress_handler_errors && stp_session.error_count)
		stp_report_warning("--suppress-handler-errors hid %d error%s",
				   stp_session.error_count,
				   stp_session.error_count == 1 ? "" : "s");
	report_shortages();
	stp_records_end();
}

static void report_handler_error(struct stp_context *c)
{
	int count = __atomic_add_fetch(&stp_session.error_count, 1, __ATOMIC_RELAXED);

	if (stp_script.suppress_handler_errors)
		return;
	stp_send_long_message(c, STP_ERROR_PREFIX, c->last_error, c->error_place);
	if (count > stp_script.limits.errors) {
		stp_session.lacks_only_memory =
			(c->cached & STP_CACHED_MEMORY_IS_SPENT) &&
			(!stp_session.has_failed || stp_session.lacks_only_memory);
		stp_session.has_failed = 1;
		stp_session_exit();
	}
}

void stp_finish_hit(struct stp_context *c)
{
	stp_flush(c);
	if (c->last_error && c->last_error != stp_aborted)
		report_handler_error(c);
	c->last_error = STP_NULL;
	c->error_place = STP_NULL;
	if (c->cached & STP_CACHED_LONG_HIT)
		stp_platform_end_long_hit(c);
}

static void *carve(char **memory, stp_size bytes)
{
	char *part = *memory;

	*memory += (bytes + 7) / 8 * 8;
	return part;
}

struct stp_context *stp_context_create(int cpu)
{
	stp_size own_bytes = sizeof(struct stp_context) + stp_script.share_bytes;
	stp_size rounding = 9 * sizeof(stp_u64);
	char *memory = stp_platform_allocate(own_bytes + STP_PRINT_BYTES + 2 * stp_string_bytes() +
					     stp_matcher_bytes() + stp_recorder_bytes() +
					     stp_script.frame_bytes + rounding);
	struct stp_context *c;

	if (!memory || !stp_stripes_provide_for((stp_size)cpu + 1)) {
		stp_platform_free(memory);
		return STP_NULL;
	}
	c = carve(&memory, own_bytes);
	__builtin_memset(c, 0, own_bytes);
	c->cpu = cpu;
	/* Room for a mark; see stp_flush(). */
	carve(&memory, sizeof(stp_word));
	c->print_start = carve(&memory, STP_PRINT_BYTES);
	c->print_at = c->print_start;
	c->print_end = c->print_start + STP_PRINT_BYTES;
	c->scratch = carve(&memory, stp_string_bytes());
	c->tokens = carve(&memory, stp_string_bytes());
	stp_string_clear(c->tokens);
	c->matcher = carve(&memory, stp_matcher_bytes());
	stp_matcher_prepare(c->matcher);
	c->recorder = carve(&memory, stp_recorder_bytes());
	stp_recorder_prepare(c->recorder, c);
	c->frames = carve(&memory, stp_script.frame_bytes);
	c->random_state = stp_platform_realtime_ns() + ((stp_u64)cpu << 48);
	c->next = stp_session.contexts;
	stp_session.contexts = c;
	return c;
}

void stp_context_destroy(struct stp_context *c)
{
	struct stp_context **link = &stp_session.contexts;

	if (!c)
		return;
	while (*link != c)
		link = &(*link)->next;
	*link = c->next;
	stp_platform_free(c);
}
