// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/kprobes.h>

#include "../compat/kprobe_faults.h"
#include "../compat/parts.h"
#include "../compat/syscall_functions.h"
#include "syscall_functions.h"

static struct hook {
	struct kprobe kprobe;
	struct stp_syscall_number call;
	char symbol[64];
} hooks[STP_MOST_SYSCALL_FUNCTIONS];

static struct kprobe *registered[STP_MOST_SYSCALL_FUNCTIONS];
static unsigned int registered_count;
static void (*enter)(struct pt_regs *regs, int number, bool is_32_bit);

static int on_function(struct kprobe *kprobe, struct pt_regs *kernel_regs)
{
	const struct hook *hook = container_of(kprobe, struct hook, kprobe);
	struct pt_regs *regs = (struct pt_regs *)kernel_regs->di;

	/* One function may serve several numbers, and both tables. */
	if ((int)regs->orig_ax == hook->call.number && in_ia32_syscall() == hook->call.is_32_bit)
		enter(regs, hook->call.number, hook->call.is_32_bit);
	return 0;
}

static bool add_hook(struct hook *hook, struct stp_syscall_number call)
{
	if (!stp_name_syscall_function(hook->symbol, sizeof(hook->symbol), call.number,
				       call.is_32_bit))
		return false;
	hook->call = call;
	hook->kprobe.symbol_name = hook->symbol;
	hook->kprobe.pre_handler = on_function;
	if (!STP_HAS_KPROBE_PART || register_kprobe(&hook->kprobe))
		return false;
	stp_ignore_faults_of(&hook->kprobe);
	registered[registered_count++] = &hook->kprobe;
	return true;
}

bool stp_hook_syscall_functions(const struct stp_syscall_number *calls, unsigned int count,
				void (*on_call)(struct pt_regs *regs, int number, bool is_32_bit))
{
	enter = on_call;
	for (unsigned int i = 0; i < count; i++) {
		if (calls[i].is_32_bit && !STP_RUNS_32_BIT_PROGRAMS)
			continue;
		if (!add_hook(&hooks[i], calls[i])) {
			stp_unhook_syscall_functions();
			return false;
		}
	}
	return true;
}

void stp_unhook_syscall_functions(void)
{
	if (STP_HAS_KPROBE_PART)
		unregister_kprobes(registered, registered_count);
	registered_count = 0;
}
