// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/kprobes.h>

#include "syscall_functions.h"

/* The kernel's own tables, as lines of a number and a function. */
#define __SYSCALL_NORETURN __SYSCALL
#define __SYSCALL_WITH_COMPAT(number, native, compat) __SYSCALL(number, compat)
#undef __SYSCALL
#define __SYSCALL(number, function) "\n" #number " " #function

static const char functions_64[] = ""
#if __has_include(<asm/syscalls_64.h>)
#include <asm/syscalls_64.h>
#endif
	;

static const char functions_32[] = ""
#if __has_include(<asm/syscalls_32.h>)
#include <asm/syscalls_32.h>
#endif
	;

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
	const char *function;
	char start[16];

	snprintf(start, sizeof(start), "\n%d ", call.number);
	function = strstr(call.is_32_bit ? functions_32 : functions_64, start);
	if (!function)
		return false;
	function += strlen(start);
	snprintf(hook->symbol, sizeof(hook->symbol), "__%s_%.*s", call.is_32_bit ? "ia32" : "x64",
		 (int)strcspn(function, "\n"), function);
	hook->call = call;
	hook->kprobe.symbol_name = hook->symbol;
	hook->kprobe.pre_handler = on_function;
	if (register_kprobe(&hook->kprobe))
		return false;
	registered[registered_count++] = &hook->kprobe;
	return true;
}

bool stp_hook_syscall_functions(const struct stp_syscall_number *calls, unsigned int count,
				void (*on_call)(struct pt_regs *regs, int number, bool is_32_bit))
{
	enter = on_call;
	for (unsigned int i = 0; i < count; i++) {
		if (calls[i].is_32_bit && !IS_ENABLED(CONFIG_IA32_EMULATION))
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
	unregister_kprobes(registered, registered_count);
	registered_count = 0;
}
