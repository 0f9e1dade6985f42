// SPDX-License-Identifier: GPL-2.0
/* STP_MAXMEMORY: the sum of all that the platform has allocated. */
#include "internal.h"

static stp_size used;
/* What is allocated at load time is only counted, since nobody could yet be told of a refusal. */
static _Bool is_enforced;

stp_size stp_memory_left(void)
{
	stp_size limit = (stp_size)stp_script.limits.memory_bytes;
	stp_size now = __atomic_load_n(&used, __ATOMIC_RELAXED);

	if (!limit)
		return STP_NO_LIMIT;
	return now < limit ? limit - now : 0;
}

static void complain(stp_size needed)
{
	static _Bool has_complained;
	_Bool is_fatal = stp_session.phase == STP_PHASE_STARTING;

	if (!__atomic_exchange_n(&has_complained, 1, __ATOMIC_RELAXED))
		(is_fatal ? stp_report_error : stp_report_warning)(
			"the script needs at least %zu kB, and -DSTP_MAXMEMORY allows %lld; raise "
			"that, or lower -s, -DMAXMAPENTRIES or the arrays' sizes",
			(needed + 1023) / 1024, stp_script.limits.memory_bytes / 1024);
}

_Bool stp_memory_charge(stp_size bytes)
{
	stp_size limit = (stp_size)stp_script.limits.memory_bytes;
	stp_size needed = __atomic_add_fetch(&used, bytes, __ATOMIC_RELAXED);

	if (!limit || !is_enforced || needed <= limit)
		return 1;
	stp_memory_credit(bytes);
	complain(needed);
	return 0;
}

void stp_memory_credit(stp_size bytes)
{
	__atomic_fetch_sub(&used, bytes, __ATOMIC_RELAXED);
}

_Bool stp_memory_enforce(void)
{
	is_enforced = 1;
	return stp_memory_charge(0);
}
