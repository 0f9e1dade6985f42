// SPDX-License-Identifier: GPL-2.0
/* Clocks, facts about this run, and what guru mode may do to the system. */
#include <linux/delay.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>

#include "../compat/library.h"
#include "../compat/module_memory.h"
#include "../messages.h"
#include "core/native.h"

STP_LONG_NATIVE(ktime_get_ns)
{
	return stp_platform_monotonic_ns();
}

STP_LONG_NATIVE(cpu_clock_ns, stp_s64 cpu)
{
	if (cpu >= 0 && cpu < nr_cpu_ids && cpu_possible(cpu))
		return cpu_clock(cpu);
	stp_fail(c, "there is no CPU %lld", cpu);
	return 0;
}

STP_LONG_NATIVE(local_clock_ns)
{
	return local_clock();
}

STP_LONG_NATIVE(get_cycles)
{
	return get_cycles();
}

/* The name is a macro in the kernel, which the definition must not expand. */
static const long ticks_per_second = HZ;
#undef HZ

STP_LONG_NATIVE(HZ)
{
	return ticks_per_second;
}

STP_LONG_NATIVE(jiffies)
{
	return get_jiffies_64();
}

STP_LONG_NATIVE(cpu)
{
	return c->cpu;
}

STP_LONG_NATIVE(mem_page_size)
{
	return PAGE_SIZE;
}

STP_STRING_NATIVE(module_size)
{
	size_t text, data;

	stp_measure_module(THIS_MODULE, &text, &data);
	stp_string_format(result, "%zudata/%zutext kb", data / SZ_1K, text / SZ_1K);
}

/* Unlike trace_printk(), this allocates no buffers and prints no warning when a module uses it. */
STP_VOID_NATIVE(__ftrace, const struct stp_string *line)
{
	if (line->length)
		__trace_puts(_THIS_IP_, line->text);
}

STP_LONG_NATIVE(remote_id)
{
	return stp_settings.remote.id;
}

STP_STRING_NATIVE(remote_uri)
{
	stp_string_set(result, stp_settings.remote.uri);
}

/* A virtual machine may calibrate udelay() badly, and a clock of ticks stops with interrupts off.
 */
static void spin(s64 count, s64 microseconds_each)
{
	const s64 worst_calibration = 64, longest = S64_MAX / NSEC_PER_MSEC;
	s64 microseconds = clamp(count, 0LL, longest / microseconds_each) * microseconds_each;
	u64 end = stp_platform_monotonic_ns() + microseconds * NSEC_PER_USEC;

	for (s64 turns = microseconds * worst_calibration;
	     turns > 0 && stp_platform_monotonic_ns() < end; turns--)
		udelay(1);
}

STP_VOID_NATIVE(mdelay, stp_s64 milliseconds)
{
	spin(milliseconds, USEC_PER_MSEC);
}

STP_VOID_NATIVE(udelay, stp_s64 microseconds)
{
	spin(microseconds, 1);
}

STP_VOID_NATIVE(printk, stp_s64 level, const struct stp_string *message)
{
	if (level < LOGLEVEL_EMERG || level > LOGLEVEL_DEBUG)
		stp_fail(c, "printk() needs a level from 0 to 7, not %lld", level);
	else
		printk(KERN_SOH "%d%s\n", (int)level, message->text);
}

STP_VOID_NATIVE(raise, stp_s64 signal)
{
	if (signal < 0 || signal > _NSIG || send_sig(signal, current, 1))
		stp_fail(c, "cannot raise signal %lld", signal);
}

STP_VOID_NATIVE(panic, const struct stp_string *message)
{
	panic("%s", message->text);
}

STP_VOID_NATIVE(dump_stack)
{
	dump_stack();
}
