// SPDX-License-Identifier: GPL-2.0
/* What everything that attaches to the kernel needs. It calls nothing else in this folder. */
#include <linux/sched/signal.h>

#include "frame.h"
#include "messages.h"

DEFINE_PER_CPU(struct stp_context *, stp_cpu_context);
struct stp_settings stp_settings = { .remote.id = -1 };

static bool attach_is_cancelled;
static unsigned long detach_time;

unsigned int stp_count_sites(enum stp_family family)
{
	const struct stp_site *site;
	unsigned int count = 0;

	stp_for_each_site(site, family)
		count++;
	return count;
}

void *stp_allocate_table(size_t count, size_t size)
{
	size_t bytes = array_size(count, size);
	void *table = stp_platform_allocate(bytes);

	if (!table) {
		stp_report_error("there is no memory for a table of %lu bytes", bytes);
		return NULL;
	}
	return memset(table, 0, bytes);
}

int stp_refuse_site(const struct stp_site *site, int error, const char *reason)
{
	stp_report_error("cannot attach %s, from %s: %s (errno %d)", site->point, site->place,
			 reason ?: "the kernel refused it", -error);
	return error;
}

void stp_cancel_attach(void)
{
	WRITE_ONCE(attach_is_cancelled, true);
}

bool stp_attach_is_interrupted(void)
{
	/* staprun may have these blocked, and then signal_pending() does not see them. */
	const unsigned long ending = sigmask(SIGINT) | sigmask(SIGTERM) | sigmask(SIGHUP);

	cond_resched();
	if (current->tgid != stp_session.controller)
		return false;
	return READ_ONCE(attach_is_cancelled) || fatal_signal_pending(current) ||
	       sigtestsetmask(&current->signal->shared_pending.signal, ending);
}

void stp_note_detach(void)
{
	detach_time = get_state_synchronize_rcu();
}

void stp_wait_for_rcu(void)
{
	cond_synchronize_rcu(detach_time);
}
