// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>

#include "../family.h"
#include "abi/syscall_formats.h"
#include "syscall_arguments.h"

static unsigned long *argument_register(const struct stp_syscall *call, int index)
{
	static const u8 registers[][STP_SYSCALL_ARGUMENTS] = {
		{ STP_SYSCALL_REGISTERS },
		{ STP_SYSCALL_REGISTERS_32 },
	};

	return (unsigned long *)call->regs + registers[call->is_32_bit][index];
}

static bool load_socket_arguments(const struct stp_syscall *call, u32 *words)
{
	return stp_platform_load(STP_USER_SPACE, words, call->socket_arguments,
				 call->socket_argument_count * sizeof(u32));
}

static const struct {
	u16 number, argument_count;
} socket_calls[] = { STP_SOCKET_CALLS };

int stp_socketcall_number(unsigned int index)
{
	return index < ARRAY_SIZE(socket_calls) ? socket_calls[index].number : -1;
}

int stp_open_socketcall(struct stp_syscall *call)
{
	u32 index = (u32)*argument_register(call, 0) - 1, words[STP_SYSCALL_ARGUMENTS];

	if (index >= ARRAY_SIZE(socket_calls))
		return call->number;
	call->socket_arguments = *argument_register(call, 1);
	call->socket_argument_count = socket_calls[index].argument_count;
	if (load_socket_arguments(call, words))
		return socket_calls[index].number;
	call->socket_argument_count = 0;
	return call->number;
}

static noinline void read_32_bit_arguments(const struct stp_syscall *call, u64 formats, u64 *words)
{
	u32 narrow[STP_SYSCALL_ARGUMENTS] = {};

	if (call->socket_argument_count)
		load_socket_arguments(call, narrow);
	for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++, formats >>= STP_SYSCALL_FORMAT_BITS) {
		u32 word = call->socket_argument_count ? narrow[i] : *argument_register(call, i);

		words[i] = (u8)formats == STP_ARG_long ? (u64)(s32)word : word;
	}
}

static __always_inline void describe(const struct stp_syscall *call, const struct stp_site *site,
				     u64 *words)
{
	if (call->is_32_bit) {
		read_32_bit_arguments(call, site->syscall.formats, words);
	} else {
#pragma GCC unroll 6
		for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++)
			words[i] = *argument_register(call, i);
	}
	words[STP_SYSCALL_NUMBER] = call->number;
	words[STP_SYSCALL_RESULT] = syscall_get_return_value(current, call->regs);
	words[STP_SYSCALL_IS_32_BIT] = call->is_32_bit;
}

static noinline void write_arguments(const struct stp_syscall *call, const struct stp_site *site,
				     const u64 *words)
{
	u64 before[STP_MAX_ARGUMENTS];

	describe(call, site, before);
	for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++) {
		if (words[i] == before[i])
			continue;
		if (!call->socket_argument_count) {
			*argument_register(call, i) = words[i];
			stp_commit_syscall_arguments(call->regs);
		} else if (i < call->socket_argument_count) {
			stp_platform_store(STP_USER_SPACE, call->socket_arguments + i * sizeof(u32),
					   &words[i], sizeof(u32));
		}
	}
}

bool stp_run_syscall_handler(const struct stp_syscall *call, const struct stp_site *site,
			     stp_handler handler, void *entry_data)
{
	struct stp_hit hit;
	u64 *words;

	if (!stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_TRACEPOINT, NULL))
		return false;
	words = hit.c->state.arguments;
	describe(call, site, words);
	hit.c->entry_data = entry_data;
	stp_hit_run(&hit, handler);
	if (site->syscall.may_write && site->syscall.is_return)
		syscall_set_return_value(current, call->regs, 0, words[STP_SYSCALL_RESULT]);
	else if (site->syscall.may_write)
		write_arguments(call, site, words);
	stp_hit_end(&hit);
	return true;
}
