// SPDX-License-Identifier: GPL-2.0
/* Natives for what a script cannot reach about processes, or not within its limit on actions. */
#include <linux/mm_types.h>
#include <linux/sched/loadavg.h>
#include <linux/sched/signal.h>

#include "abi/services.h"
#include "core/native.h"
#include "process_text.h"

/* This bounds the time that one call can take. */
#define MOST_BITS (1LL << 20)

STP_STRING_NATIVE(env_var, const struct stp_string *name)
{
	const struct mm_struct *memory = current->mm;

	stp_find_variable(c, result, memory ? memory->env_start : 0, memory ? memory->env_end : 0,
			  name);
}

/* In hundredths, rounded as in /proc/loadavg. */
STP_LONG_NATIVE(__load_average, stp_s64 index)
{
	return (u64)index < 3 ? (avenrun[index] + FIXED_1 / 200) * 100 >> FSHIFT : 0;
}

STP_LONG_NATIVE(__count_bits, stp_s64 bitmap, stp_s64 bits)
{
	s64 count = 0;

	for (s64 i = 0; i < min(bits, MOST_BITS) / BITS_PER_LONG && !c->last_error; i++) {
		stp_owe_work(c, STP_COST_OF_LOAD);
		count += hweight64(
			stp_load(c, STP_KERNEL_SPACE, bitmap + i * sizeof(long), sizeof(long)));
	}
	return count;
}

/* The sum of a per-CPU s32. */
STP_LONG_NATIVE(__sum_over_cpus, stp_s64 pointer)
{
	s64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		if (!pointer || c->last_error)
			break;
		stp_owe_work(c, STP_COST_OF_LOAD + STP_COST_OF_NEAR_CACHE_MISS);
		sum += (s32)stp_load(c, STP_KERNEL_SPACE, pointer + per_cpu_offset(cpu),
				     sizeof(s32));
	}
	return sum;
}
