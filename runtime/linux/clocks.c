// SPDX-License-Identifier: GPL-2.0
/* The fast clocks take no lock, so they are safe even within the timekeeping code. */
#include <linux/ktime.h>

#include "core/platform.h"

stp_u64 stp_platform_monotonic_ns(void)
{
	return ktime_get_mono_fast_ns();
}

stp_u64 stp_platform_realtime_ns(void)
{
	return ktime_get_real_fast_ns();
}
