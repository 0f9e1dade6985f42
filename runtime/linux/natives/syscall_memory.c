// SPDX-License-Identifier: GPL-2.0
/* What the arguments of system calls point to, as text. Memory that cannot be read is no error. */
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/kernel.h>
#include <linux/netlink.h>
#include <linux/string.h>
#include <linux/un.h>

#include "core/internal.h"
#include "syscall.h"

#define MOST_FIELDS 8
#define MOST_VARIABLES 4096

static size_t long_bytes(const struct stp_syscall_printer *printer)
{
	return printer->is_32_bit ? sizeof(u32) : sizeof(u64);
}

/* `count` numbers of `size` bytes each, with no sign. */
static bool load_fields(u64 *fields, u64 address, size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		fields[i] = 0;
		if (!stp_platform_load(STP_USER_SPACE, &fields[i], address + i * size, size))
			return false;
	}
	return true;
}

/* Strings */

static void put_string(struct stp_syscall_printer *printer, u64 address, u64 limit, s64 room)
{
	struct stp_string *text = printer->c->scratch;

	if (stp_load_string(STP_USER_SPACE, text, address, limit)) {
		stp_owe_work(printer->c, 2 * STP_COST_OF_LOAD + text->length);
		stp_put_escaped(&printer->sink, text->text, text->length, room,
				STP_IN_QUOTES | STP_AS_TEXT);
	} else {
		stp_owe_work(printer->c, STP_COST_OF_ERROR);
		stp_put_format(&printer->sink, "0x%llx", address);
	}
}

static bool put_buffer(struct stp_syscall_printer *printer, u64 address, u64 length)
{
	char *bytes = printer->c->scratch->text;

	/* With the quotes, this much is always enough to be cut. */
	length = min_t(u64, length, stp_string_limit());
	if (printer->buffer_room > 0)
		length = min_t(u64, length, printer->buffer_room);
	if (!address || !stp_platform_load(STP_USER_SPACE, bytes, address, length))
		return false;
	stp_put_escaped(&printer->sink, bytes, length, printer->buffer_room, STP_IN_QUOTES);
	return true;
}

static bool put_arguments(struct stp_syscall_printer *printer, u64 address)
{
	struct stp_sink *sink = &printer->sink;
	const size_t size = long_bytes(printer);
	u64 word;

	if (!load_fields(&word, address, 1, size))
		return false;
	stp_put_text(sink, "[");
	while (word && stp_sink_takes_more(printer->c, sink)) {
		put_string(printer, word, U64_MAX, 0);
		address += size;
		if (!load_fields(&word, address, 1, size)) {
			stp_put_text(sink, ", ...");
			break;
		}
		stp_put_text(sink, word ? ", " : "");
	}
	stp_put_text(sink, "]");
	return true;
}

static bool put_environment(struct stp_syscall_printer *printer, u64 address)
{
	const size_t size = long_bytes(printer);
	int count;
	u64 word;

	for (count = 0; count < MOST_VARIABLES; count++) {
		if (!stp_spend_work(printer->c, STP_COST_OF_LOAD) ||
		    !load_fields(&word, address + count * size, 1, size))
			return false;
		if (!word)
			break;
	}
	stp_put_format(&printer->sink, "[/* %d%s var%s */]", count, word ? "+" : "",
		       count == 1 ? "" : "s");
	return true;
}

/* Socket addresses */

union socket_address {
	sa_family_t family;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct sockaddr_un local;
	struct sockaddr_nl netlink;
};

/* The length that was read, or 0. */
static size_t load_address(union socket_address *to, u64 address, u32 length)
{
	length = min_t(u32, length, sizeof(*to));
	memset(to, 0, sizeof(*to));
	if (length < sizeof(to->family) || !stp_platform_load(STP_USER_SPACE, to, address, length))
		return 0;
	return length;
}

static void put_address_part(struct stp_sink *sink, const union socket_address *address,
			     enum stp_address_part part)
{
	bool is_ipv6 = address->family == AF_INET6;
	char text[sizeof("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")];

	if (part == STP_ADDRESS_FAMILY)
		return stp_put_names(sink, STP_ARG_addressfamily, address->family);
	if (!is_ipv6 && address->family != AF_INET)
		return;
	if (part == STP_ADDRESS_IP) {
		if (is_ipv6)
			snprintf(text, sizeof(text), "%pI6c", &address->ipv6.sin6_addr);
		else
			snprintf(text, sizeof(text), "%pI4", &address->ipv4.sin_addr);
		stp_put_text(sink, text);
	} else if (part == STP_ADDRESS_PORT) {
		stp_put_format(sink, "%u", ntohs(address->ipv4.sin_port));
	} else if (is_ipv6) {
		stp_put_format(sink, "%u",
			       part == STP_ADDRESS_FLOW ? ntohl(address->ipv6.sin6_flowinfo)
							: address->ipv6.sin6_scope_id);
	}
}

static bool put_socket_address(struct stp_sink *sink, u64 from, u32 given_length)
{
	union socket_address address;
	size_t length = load_address(&address, from, given_length);
	const char *path = address.local.sun_path;
	int last_part = STP_ADDRESS_FAMILY;

	if (!length)
		return false;
	if (address.family == AF_INET || address.family == AF_INET6)
		last_part = address.family == AF_INET ? STP_ADDRESS_PORT : STP_ADDRESS_SCOPE;
	for (int part = STP_ADDRESS_FAMILY; part <= last_part; part++) {
		stp_put_text(sink, part == STP_ADDRESS_FAMILY ? "{" : ", ");
		put_address_part(sink, &address, part);
	}
	if (address.family == AF_UNIX) {
		/* An abstract name starts with a NUL, and all its bytes count. */
		length = min(length - sizeof(address.family), sizeof(address.local.sun_path));
		stp_put_text(sink, ", ");
		stp_put_escaped(sink, path, *path ? strnlen(path, length) : length, 0,
				STP_IN_QUOTES | STP_AS_TEXT);
	} else if (address.family == AF_NETLINK) {
		stp_put_format(sink, ", pid=%u, groups=0x%x", address.netlink.nl_pid,
			       address.netlink.nl_groups);
	}
	stp_put_text(sink, "}");
	return true;
}

STP_STRING_NATIVE(__socket_address_part, stp_s64 from, stp_s64 length, stp_s64 part)
{
	struct stp_sink sink = stp_sink_for_string(result);
	union socket_address address;

	stp_owe_work(c, STP_COST_OF_ERROR);
	if (load_address(&address, from, length))
		put_address_part(&sink, &address, part);
	stp_sink_finish_string(&sink, result);
}

/* Structures */

/* `count` times, each as seconds and a fraction. */
static bool put_times(struct stp_sink *sink, u64 address, int count, size_t size, bool is_nano)
{
	u64 fields[MOST_FIELDS];

	if (!load_fields(fields, address, 2 * count, size))
		return false;
	for (int i = 0; i < count; i++) {
		stp_put_format(sink, is_nano ? "%s%lld.%09llu" : "%s%lld.%06llu", i ? "," : "[",
			       fields[2 * i], fields[2 * i + 1]);
	}
	stp_put_text(sink, "]");
	return true;
}

static bool put_limits(struct stp_sink *sink, u64 address, size_t size)
{
	u64 fields[2];

	if (!load_fields(fields, address, ARRAY_SIZE(fields), size))
		return false;
	stp_put_format(sink, "[%lld,%lld]", fields[0], fields[1]);
	return true;
}

static bool put_signal_action(struct stp_syscall_printer *printer, u64 address)
{
	enum {
		HANDLER,
		FLAGS,
		RESTORER,
		MASK
	};
	struct stp_sink *sink = &printer->sink;
	u64 fields[MASK + 1];

	if (!load_fields(fields, address, MASK, long_bytes(printer)) ||
	    !load_fields(&fields[MASK], address + MASK * long_bytes(printer), 1, sizeof(u64)))
		return false;
	stp_put_text(sink, "{");
	stp_put_handler(sink, fields[HANDLER]);
	if (fields[HANDLER] > 1) {
		stp_put_text(sink, ", ");
		stp_put_names(sink, STP_ARG_saflags, fields[FLAGS]);
		stp_put_format(sink, ", 0x%llx, ", fields[RESTORER]);
		stp_put_signal_set(printer, fields[MASK]);
	}
	stp_put_text(sink, "}");
	return true;
}

/* These show the leading members of a structure. */
static bool put_members(struct stp_syscall_printer *printer, enum stp_syscall_format format,
			u64 address)
{
	struct stp_sink *sink = &printer->sink;
	u64 fields[MOST_FIELDS];

	if (format == STP_ARG_timezone && load_fields(fields, address, 2, sizeof(u32))) {
		stp_put_format(sink, "{minuteswest=%d, dsttime=%d", (int)fields[0], (int)fields[1]);
	} else if (format == STP_ARG_timex && load_fields(fields, address, 1, sizeof(u32))) {
		stp_put_text(sink, "{modes=");
		stp_put_names(sink, STP_ARG_timexmodes, fields[0]);
	} else if (format == STP_ARG_siginfo && load_fields(fields, address, 3, sizeof(u32))) {
		stp_put_text(sink, "{si_signo=");
		stp_put_signal(printer, (int)fields[0]);
		stp_put_format(sink, ", si_errno=%d, si_code=", (int)fields[1]);
		stp_put_names(sink, STP_ARG_sigcode, fields[2]);
	} else if (format == STP_ARG_stack &&
		   load_fields(fields, address, 3, long_bytes(printer))) {
		stp_put_format(sink, "{ss_sp=0x%llx, ss_flags=0x%x, ss_size=%llu", fields[0],
			       (u32)fields[1], fields[2]);
	} else if (format == STP_ARG_schedattr && load_fields(fields, address, 6, sizeof(u32))) {
		stp_put_format(sink, "{size=%llu, sched_policy=", fields[0]);
		stp_put_names(sink, STP_ARG_policy, fields[1]);
		stp_put_format(sink, ", sched_flags=0x%llx, sched_nice=%d, sched_priority=%llu",
			       fields[2], (int)fields[4], fields[5]);
	} else if (format == STP_ARG_cloneargs && load_fields(fields, address, 5, sizeof(u64))) {
		stp_put_text(sink, "{flags=");
		stp_put_names(sink, STP_ARG_clonebits, fields[0]);
		stp_put_text(sink, ", exit_signal=");
		stp_put_signal(printer, fields[4]);
	} else if (format == STP_ARG_openhow && load_fields(fields, address, 3, sizeof(u64))) {
		stp_put_text(sink, "{flags=");
		stp_put_names(sink, STP_ARG_open, fields[0]);
		stp_put_format(sink, ", mode=%#llo, resolve=0x%llx", fields[1], fields[2]);
	} else {
		return false;
	}
	stp_put_text(sink, "}");
	return true;
}

static bool put_structure(struct stp_syscall_printer *printer, enum stp_syscall_format format,
			  u64 address)
{
	struct stp_sink *sink = &printer->sink;
	const size_t size = long_bytes(printer);
	u64 set;

	switch (format) {
	case STP_ARG_argv:
		return put_arguments(printer, address);
	case STP_ARG_envp:
		return put_environment(printer, address);
	case STP_ARG_sockaddr:
		return put_socket_address(sink, address, printer->argument[1]);
	case STP_ARG_timespec:
	case STP_ARG_timeval:
		return put_times(sink, address, 1, size, format == STP_ARG_timespec);
	case STP_ARG_itimerspec:
	case STP_ARG_itimerval:
		return put_times(sink, address, 2, size, format == STP_ARG_itimerspec);
	case STP_ARG_timespec64:
		return put_times(sink, address, 1, sizeof(u64), true);
	case STP_ARG_itimerspec64:
		return put_times(sink, address, 2, sizeof(u64), true);
	case STP_ARG_utimbuf:
	case STP_ARG_rlimit:
		return put_limits(sink, address, size);
	case STP_ARG_rlimit64:
		return put_limits(sink, address, sizeof(u64));
	case STP_ARG_sigaction:
		return put_signal_action(printer, address);
	case STP_ARG_sigset:
		if (!load_fields(&set, address, 1, sizeof(set)))
			return false;
		stp_put_signal_set(printer, set);
		return true;
	default:
		return put_members(printer, format, address);
	}
}

void stp_put_pointee(struct stp_syscall_printer *printer, enum stp_syscall_format format)
{
	u64 address = *printer->argument;
	bool is_shown = false;

	switch (format) {
	case STP_ARG_path:
		return put_string(printer, address, U64_MAX, 0);
	case STP_ARG_text:
		return put_string(printer, address, (u32)printer->argument[1], 0);
	case STP_ARG_buf:
		is_shown = put_buffer(printer, address, printer->argument[1]);
		break;
	case STP_ARG_ptr:
	case STP_ARG_fds:
		break;
	default:
		if (!address)
			return stp_put_text(&printer->sink, "NULL");
		is_shown = put_structure(printer, format, address);
	}
	if (is_shown)
		return;
	if (format != STP_ARG_ptr && format != STP_ARG_fds)
		stp_owe_work(printer->c, STP_COST_OF_ERROR);
	stp_put_format(&printer->sink, "0x%llx", address);
}

/* The string with no quotes or escapes, or its address if it cannot be read. */
STP_STRING_NATIVE(__syscall_string, stp_s64 address, stp_s64 limit)
{
	if (stp_load_string(STP_USER_SPACE, result, address, limit))
		return;
	stp_owe_work(c, STP_COST_OF_ERROR);
	stp_string_format(result, "0x%llx", address);
}
