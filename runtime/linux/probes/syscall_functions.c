// SPDX-License-Identifier: GPL-2.0
/* Disabled kprobes find the functions, and are enabled only if ftrace will not take them. */
#include <linux/compat.h>
#include <linux/kprobes.h>

#include "../compat/ftrace.h"
#include "../compat/kprobe_faults.h"
#include "../compat/parts.h"
#include "../compat/syscall_functions.h"
#include "abi/processor.h"
#include "abi/script.h"
#include "syscall_functions.h"
#include STP_ARCH_KERNEL_FILE(hook_registers.h)
#include STP_ARCH_FILE(syscalls.h)

/* ftrace's call is this near to the start of its function. */
#define ENTRY_BYTES 16

static struct hook {
	struct stp_syscall_number call;
	struct kprobe kprobe;
	char symbol[64];
} hooks[STP_MOST_SYSCALL_FUNCTIONS];

static struct kprobe *registered[STP_MOST_SYSCALL_FUNCTIONS];
static unsigned int hook_count;
static struct ftrace_ops ftrace;
static bool uses_ftrace;
static void (*enter)(struct pt_regs *regs, int number, bool is_32_bit);

/* One function may serve several numbers, and both tables. */
static __always_inline bool is_for(const struct hook *hook, struct pt_regs *regs)
{
	return syscall_get_nr(current, regs) == hook->call.number &&
	       stp_in_32_bit_syscall() == hook->call.is_32_bit;
}

/* They are the function's one argument. */
static __always_inline struct pt_regs *callers_registers(const struct pt_regs *kernel_regs)
{
	static const u8 arguments[] = { STP_CALL_REGISTERS };

	return ((struct pt_regs *const *)kernel_regs)[arguments[0]];
}

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *kernel_regs)
{
	const struct hook *hook = container_of(kprobe, struct hook, kprobe);
	struct pt_regs *regs = callers_registers(kernel_regs);

	if (is_for(hook, regs))
		enter(regs, hook->call.number, hook->call.is_32_bit);
	return 0;
}

static void on_ftrace(unsigned long call, unsigned long caller, struct ftrace_ops *unused,
		      struct ftrace_regs *ftrace_regs)
{
	STP_HOOK_REGISTERS(kernel_regs, ftrace_regs);
	struct pt_regs *regs = callers_registers(kernel_regs);

	for (const struct hook *hook = hooks; hook < hooks + hook_count; hook++)
		if (call - (unsigned long)hook->kprobe.addr < ENTRY_BYTES && is_for(hook, regs))
			return enter(regs, hook->call.number, hook->call.is_32_bit);
}

static bool add_hook(struct stp_syscall_number call)
{
	struct hook *hook = &hooks[hook_count];

	if (!stp_name_syscall_function(hook->symbol, sizeof(hook->symbol), call.number,
				       call.is_32_bit))
		return false;
	hook->call = call;
	hook->kprobe.symbol_name = hook->symbol;
	hook->kprobe.pre_handler = on_kprobe;
	hook->kprobe.flags = KPROBE_FLAG_DISABLED;
	if (!STP_HAS_KPROBE_PART || register_kprobe(&hook->kprobe))
		return false;
	stp_ignore_faults_of(&hook->kprobe);
	registered[hook_count++] = &hook->kprobe;
	return true;
}

static bool arm_by_ftrace(void)
{
	if (!STP_HAS_BULK_PART || !hook_count || stp_script.uses_only_kprobes)
		return false;
	ftrace.func = on_ftrace;
	ftrace.flags = STP_FTRACE_ARGUMENTS_ONLY;
	for (unsigned int i = 0; i < hook_count; i++)
		if (ftrace_set_filter_ip(&ftrace, (unsigned long)hooks[i].kprobe.addr, 0, 0))
			return false;
	uses_ftrace = !register_ftrace_function(&ftrace);
	return uses_ftrace;
}

static bool arm_kprobes(void)
{
	for (unsigned int i = 0; STP_HAS_KPROBE_PART && i < hook_count; i++)
		if (enable_kprobe(registered[i]))
			return false;
	return true;
}

bool stp_hook_syscall_functions(const struct stp_syscall_number *calls, unsigned int count,
				void (*on_call)(struct pt_regs *regs, int number, bool is_32_bit))
{
	bool has_all = true;

	enter = on_call;
	for (unsigned int i = 0; i < count && has_all; i++)
		has_all = (calls[i].is_32_bit && !STP_RUNS_32_BIT_PROGRAMS) || add_hook(calls[i]);
	if (has_all && (arm_by_ftrace() || arm_kprobes()))
		return true;
	stp_unhook_syscall_functions();
	return false;
}

void stp_unhook_syscall_functions(void)
{
	if (STP_HAS_BULK_PART && uses_ftrace)
		unregister_ftrace_function(&ftrace);
	if (STP_HAS_BULK_PART && ftrace.func)
		ftrace_free_filter(&ftrace);
	if (STP_HAS_KPROBE_PART)
		unregister_kprobes(registered, hook_count);
	ftrace = (struct ftrace_ops){};
	uses_ftrace = false;
	hook_count = 0;
}
