// SPDX-License-Identifier: GPL-2.0
/* Clocks, facts about the machine and this run, and signals. */
#include "../tasks.h"

#define LAST_SIGNAL 64
#define LOAD_FRACTION_BITS 11
#define MOST_BITS (1LL << 20)

STP_LONG_NATIVE(cpu)
{
	return (stp_s64)bpf_cpu();
}

STP_LONG_NATIVE(ktime_get_ns)
{
	return (stp_s64)bpf_monotonic_ns();
}

/* BPF cannot read the scheduler's clock. This one keeps all of its promises. */
STP_LONG_NATIVE(local_clock_ns)
{
	return (stp_s64)bpf_monotonic_ns();
}

STP_LONG_NATIVE(cpu_clock_ns, stp_s64 cpu)
{
	if (cpu >= 0 && cpu < stp_bpf_shared.cpu_count)
		return (stp_s64)bpf_monotonic_ns();
	stp_fail(c, "there is no CPU %lld", cpu);
	return 0;
}

STP_LONG_NATIVE(HZ)
{
	return STP_CONFIG(HZ);
}

STP_LONG_NATIVE(jiffies)
{
	return (stp_s64)bpf_jiffies();
}

STP_LONG_NATIVE(mem_page_size)
{
	return 1LL << STP_PAGE_SHIFT;
}

STP_LONG_NATIVE(remote_id)
{
	return stp_bpf_shared.remote.id;
}

STP_STRING_NATIVE(remote_uri)
{
	stp_string_set(result, stp_bpf_shared.remote.uri);
}

STP_VOID_NATIVE(raise, stp_s64 signal)
{
	if (signal < 0 || signal > LAST_SIGNAL || bpf_send_signal(signal))
		stp_fail(c, "cannot raise signal %lld", signal);
}

/* In hundredths, rounded as in /proc/loadavg. */
STP_LONG_NATIVE(__load_average, stp_s64 index)
{
	stp_u64 load = stp_peek(STP_KERNEL_SYMBOL(avenrun) + index * sizeof(long), sizeof(long));

	if ((stp_u64)index >= 3)
		return 0;
	return (stp_s64)((load + (1 << LOAD_FRACTION_BITS) / 200) * 100 >> LOAD_FRACTION_BITS);
}

STP_LONG_NATIVE(__count_bits, stp_s64 bitmap, stp_s64 bits)
{
	stp_s64 count = 0;

	for (stp_s64 i = 0; i < (bits < MOST_BITS ? bits : MOST_BITS) / 64 && !c->last_error; i++) {
		stp_owe_work(c, STP_COST_OF_LOAD);
		count += __builtin_popcountll(
			stp_load_in_turn(c, bitmap + i * sizeof(long), sizeof(long)));
	}
	return count;
}

/* The sum of a per-CPU s32. */
STP_LONG_NATIVE(__sum_over_cpus, stp_s64 pointer)
{
	stp_s64 sum = 0;

	for (stp_u32 cpu = 0; pointer && cpu < stp_bpf_shared.cpu_count && !c->last_error; cpu++) {
		stp_owe_work(c, STP_COST_OF_LOAD + STP_COST_OF_NEAR_CACHE_MISS);
		sum += (stp_s32)stp_load_in_turn(c, pointer + stp_per_cpu_offset(cpu),
						 sizeof(stp_s32));
	}
	return sum;
}
