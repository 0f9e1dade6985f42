// SPDX-License-Identifier: GPL-2.0
/* The constants and flags that tapsets need and that, being macros, are not in a kernel's BTF. */
#include "../compat/constants.h"
#include "core/native.h"

#define CONSTANT_NATIVE(name, value)                                                               \
	STP_LONG_NATIVE(name)                                                                      \
	{                                                                                          \
		return value;                                                                      \
	}
CONSTANT_NATIVE(__FAULT_FLAG_WRITE, FAULT_FLAG_WRITE)
CONSTANT_NATIVE(__PAGE_SPECIAL, STP_PTE_SPECIAL)
CONSTANT_NATIVE(__PF_KTHREAD, PF_KTHREAD)
CONSTANT_NATIVE(__PTE_PFN_MASK, STP_PTE_ADDRESS_BITS)
CONSTANT_NATIVE(__RPC_TASK_ASYNC, RPC_TASK_ASYNC)
CONSTANT_NATIVE(__SKB_DST_PTRMASK, SKB_DST_PTRMASK)
CONSTANT_NATIVE(__TASK_INTERRUPTIBLE, TASK_INTERRUPTIBLE)
CONSTANT_NATIVE(__TASK_NORMAL, TASK_NORMAL)
CONSTANT_NATIVE(__TIF_SIGPENDING, _TIF_SIGPENDING)
CONSTANT_NATIVE(__VM_FAULT_ERROR, VM_FAULT_ERROR)

/* A list of these ends with one that has no name. A flag of several bits comes before its parts. */
struct flag {
	const char *name;
	u64 bits;
};
/* clang-format off */
#define FLAG(name) { #name, (__force u64)(name) }
/* clang-format on */

static void name_flags(struct stp_context *c, struct stp_string *result, const struct flag *flag,
		       u64 value)
{
	struct stp_sink sink = stp_sink_for_string(result);
	const char *separator = "";

	for (; flag->name; flag++) {
		if ((value & flag->bits) != flag->bits)
			continue;
		stp_owe_work(c, STP_COST_OF_CONVERSION);
		value &= ~flag->bits;
		stp_put_format(&sink, "%s%s", separator, flag->name);
		separator = "|";
	}
	if (value)
		stp_put_format(&sink, "%s0x%llx", separator, value);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(__gfp_flag_str, stp_s64 value)
{
	const struct flag flags[] = {
		FLAG(GFP_KERNEL),   FLAG(GFP_NOFS),	 FLAG(GFP_NOIO),
		FLAG(GFP_ATOMIC),   FLAG(GFP_NOWAIT),	 FLAG(__GFP_ZERO),
		FLAG(__GFP_NOWARN), FLAG(__GFP_ACCOUNT), {},
	};

	if (value)
		name_flags(c, result, flags, value);
	else
		stp_string_set(result, "0x0");
}

STP_STRING_NATIVE(__irq_flags_str, stp_s64 value)
{
	static const struct flag flags[] = {
		FLAG(IRQF_TRIGGER_RISING),
		FLAG(IRQF_TRIGGER_FALLING),
		FLAG(IRQF_TRIGGER_HIGH),
		FLAG(IRQF_TRIGGER_LOW),
		FLAG(IRQF_SHARED),
		FLAG(IRQF_PROBE_SHARED),
		{ "IRQF_TIMER", __IRQF_TIMER },
		FLAG(IRQF_PERCPU),
		FLAG(IRQF_NOBALANCING),
		FLAG(IRQF_IRQPOLL),
		FLAG(IRQF_ONESHOT),
		FLAG(IRQF_NO_SUSPEND),
		FLAG(IRQF_FORCE_RESUME),
		FLAG(IRQF_NO_THREAD),
		FLAG(IRQF_EARLY_RESUME),
		FLAG(IRQF_COND_SUSPEND),
		/* Older headers lack these, and leave their bits unused. */
		{ "IRQF_NO_AUTOEN", BIT(19) },
		{ "IRQF_NO_DEBUG", BIT(20) },
		{ "IRQF_COND_ONESHOT", BIT(21) },
		{},
	};

	name_flags(c, result, flags, value);
}

STP_STRING_NATIVE(__task_states_str, stp_s64 value)
{
	static const struct flag flags[] = {
		FLAG(TASK_INTERRUPTIBLE),
		FLAG(TASK_WAKEKILL),
		{ "TASK_STOPPED", __TASK_STOPPED },
		{ "TASK_TRACED", __TASK_TRACED },
		{},
	};

	name_flags(c, result, flags, value);
}
