// SPDX-License-Identifier: GPL-2.0
/* System calls as text: their names, their numeric arguments and their results. */
#include <linux/compat.h>
#include <linux/fcntl.h>
#include <linux/kernel.h>
#include <linux/socket.h>
#include <linux/string.h>

#include "abi/processor.h"
#include "syscall.h"
#include STP_ARCH_FILE(syscalls.h)

/* Names of calls */

/* Index 0 takes the -1 of the calls that an ABI lacks. */
#pragma GCC diagnostic ignored "-Woverride-init"
static const char *const call_names[][STP_SYSCALL_LIMIT + 1] = {
#define STP_SYSCALL(number, number_32, name)                                                       \
	[0][(number) + 1] = #name, [1][(number_32) + 1] = #name,
#include STP_ARCH_FILE(syscall_numbers.h)
};

static bool is_in_32_bit_call(const struct stp_context *c)
{
	if (c->site->family == STP_FAMILY_SYSCALL)
		return c->state.arguments[STP_SYSCALL_IS_32_BIT];
	return in_task() && stp_in_32_bit_syscall();
}

static const char *call_name(const struct stp_context *c, u64 number)
{
	return number < STP_SOCKETCALL_ACCEPT ? call_names[is_in_32_bit_call(c)][number + 1] : NULL;
}

STP_STRING_NATIVE(syscall_name, stp_s64 number)
{
	stp_string_set(result, call_name(c, number) ?: "unknown");
}

STP_LONG_NATIVE(syscall_num, const struct stp_string *name)
{
	stp_owe_work(c, STP_SYSCALL_LIMIT * 2 * STP_COST_OF_COMPARISON);
	for (int number = 0; number < STP_SYSCALL_LIMIT; number++) {
		const char *known = call_name(c, number);

		if (known && !strcmp(known, name->text))
			return number;
	}
	return -1;
}

/* Arguments */

/* A search through the longest lists of names. */
#define COST_OF_ARGUMENT 1500

static void put_octal(struct stp_sink *sink, u32 value)
{
	stp_put_format(sink, value ? "0%o" : "%o", value);
}

static void put_clone_flags(struct stp_syscall_printer *printer, u32 flags)
{
	u32 signal = flags & CSIGNAL & ~CLONE_NEWTIME;

	if (flags != signal || !signal)
		stp_put_names(&printer->sink, STP_ARG_clonebits, flags - signal);
	if (!signal)
		return;
	stp_put_text(&printer->sink, flags != signal ? "|" : "");
	stp_put_signal(printer, signal);
}

/* The name of `upper`, if it is not 0, and then permission bits. */
static void put_with_mode(struct stp_sink *sink, enum stp_syscall_format set, u32 upper, u32 mode)
{
	if (upper) {
		stp_put_names(sink, set, upper);
		stp_put_text(sink, "|");
	}
	put_octal(sink, mode);
}

static enum stp_syscall_format options_of_level(int level)
{
	switch (level) {
	case SOL_IP:
		return STP_ARG_ipoption;
	case SOL_SOCKET:
		return STP_ARG_sockoption;
	case SOL_TCP:
		return STP_ARG_tcpoption;
	case SOL_UDP:
		return STP_ARG_udpoption;
	case SOL_IPV6:
		return STP_ARG_ipv6option;
	default:
		return STP_ARG_int;
	}
}

/* Some arguments mean what an earlier one says. */
static enum stp_syscall_format settle_format(enum stp_syscall_format format, const u64 *argument)
{
	if (format == STP_ARG_sockopt)
		return options_of_level(argument[-1]);
	if (format != STP_ARG_protocol)
		return format;
	return (int)argument[-2] == AF_INET || (int)argument[-2] == AF_INET6 ? STP_ARG_ipprotocol
									     : STP_ARG_int;
}

static void put_argument(struct stp_syscall_printer *printer, enum stp_syscall_format format)
{
	const int ioprio_class_shift = 13, file_type_shift = 12, quota_command_shift = 8;
	struct stp_sink *sink = &printer->sink;
	u64 value = *printer->argument;
	u32 low = value;

	stp_owe_work(printer->c, COST_OF_ARGUMENT);
	format = settle_format(format, printer->argument);
	switch (format) {
	case STP_ARG_int:
		return stp_put_format(sink, "%d", low);
	case STP_ARG_uint:
		return stp_put_format(sink, "%u", low);
	case STP_ARG_long:
		return stp_put_format(sink, "%lld", value);
	case STP_ARG_ulong:
		return stp_put_format(sink, "%llu", value);
	case STP_ARG_hex:
		return stp_put_format(sink, "0x%llx", value);
	case STP_ARG_hex32:
		return stp_put_format(sink, "0x%x", low);
	case STP_ARG_pair:
		return stp_put_format(sink, "%lld", value | printer->argument[1] << 32);
	case STP_ARG_oct:
	case STP_ARG_newmode:
		return put_octal(sink, (umode_t)low);
	case STP_ARG_ioctl:
		return stp_put_names(sink, STP_ARG_ioctlname, low);
	case STP_ARG_sig:
		return stp_put_signal(printer, (s32)low);
	case STP_ARG_sigword:
		return stp_put_signal_set(printer, value);
	case STP_ARG_handler:
		return stp_put_handler(sink, value);
	case STP_ARG_clone:
		return put_clone_flags(printer, low);
	case STP_ARG_filemode:
		return put_with_mode(sink, STP_ARG_filetype, (umode_t)low >> file_type_shift,
				     low & S_IALLUGO);
	case STP_ARG_ipcget:
		return put_with_mode(sink, STP_ARG_ipcbits, low & ~S_IRWXUGO, low & S_IRWXUGO);
	case STP_ARG_ioprio:
		stp_put_names(sink, STP_ARG_ioclass, low >> ioprio_class_shift);
		return stp_put_format(sink, "|%u", low % (1U << ioprio_class_shift));
	case STP_ARG_quota:
		stp_put_names(sink, STP_ARG_quotacommand, low >> quota_command_shift);
		stp_put_text(sink, "|");
		return stp_put_names(sink, STP_ARG_quotatype, (u8)low);
	default:
		if (stp_is_name_set(format))
			return stp_put_names(sink, format, value);
		return stp_put_pointee(printer, format);
	}
}

static struct stp_syscall_printer printer_for(struct stp_context *c, struct stp_string *result,
					      const u64 *argument, stp_s64 buffer_room)
{
	return (struct stp_syscall_printer){ c, stp_sink_for_string(result), argument,
					     is_in_32_bit_call(c), buffer_room };
}

static enum stp_syscall_format format_at(const struct stp_context *c, int index)
{
	return (u8)(c->site->syscall.formats >> index * STP_SYSCALL_FORMAT_BITS);
}

/* The next three are for the handlers of system calls. */

STP_STRING_NATIVE(__syscall_argstr, stp_s64 buffer_room)
{
	struct stp_syscall_printer printer = printer_for(c, result, NULL, buffer_room);
	unsigned int used = c->site->family == STP_FAMILY_SYSCALL ? ~0U : 0;

	for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++) {
		enum stp_syscall_format format = format_at(c, i);

		if (format == STP_ARG_none || !(used & BIT(i)) ||
		    (format == STP_ARG_newmode && !(*printer.argument & (O_CREAT | __O_TMPFILE))))
			continue;
		stp_put_text(&printer.sink, printer.argument ? ", " : "");
		printer.argument = &c->state.arguments[i];
		put_argument(&printer, format);
		used &= stp_arguments_used(format, printer.argument);
	}
	stp_sink_finish_string(&printer.sink, result);
}

STP_STRING_NATIVE(__syscall_argument, stp_s64 index, stp_s64 buffer_room)
{
	struct stp_syscall_printer printer =
		printer_for(c, result, &c->state.arguments[index], buffer_room);

	put_argument(&printer, format_at(c, index));
	stp_sink_finish_string(&printer.sink, result);
}

STP_STRING_NATIVE(__syscall_retstr)
{
	s64 value = c->state.arguments[STP_SYSCALL_RESULT];
	struct stp_syscall_printer printer = printer_for(c, result, &value, 0);

	if (IS_ERR_VALUE(value)) {
		stp_fn_errno_str(c, c->scratch, value);
		stp_put_format(&printer.sink, "%lld (%s)", value, c->scratch->text);
	} else {
		put_argument(&printer, c->site->syscall.result_format ?: STP_ARG_long);
	}
	stp_sink_finish_string(&printer.sink, result);
}

/* `other` stands for every neighbour: a length, a level or a family. */
STP_STRING_NATIVE(__syscall_decode, const struct stp_string *format, stp_s64 value, stp_s64 other)
{
	const u64 arguments[] = { other, other, value, other };
	struct stp_syscall_printer printer = printer_for(c, result, &arguments[2], 0);

	for (int i = STP_ARG_none + 1; i < STP_ARG_COUNT; i++) {
		if (strcmp(stp_format_name(i), format->text))
			continue;
		put_argument(&printer, i);
		break;
	}
	stp_sink_finish_string(&printer.sink, result);
}
