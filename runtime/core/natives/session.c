// SPDX-License-Identifier: GPL-2.0
/* Natives about the script itself: ending it, its messages, and the probe that is running. */
#include "../internal.h"
#include "../records.h"

STP_VOID_NATIVE(exit)
{
	stp_session_exit();
}

STP_VOID_NATIVE(abort)
{
	stp_session_exit();
	c->last_error = stp_aborted;
}

STP_LONG_NATIVE(wants_events)
{
	return stp_record_form != STP_FORM_TEXT;
}

STP_VOID_NATIVE(error, const struct stp_string *message)
{
	stp_owe_work(c, (stp_s64)message->length * STP_COST_OF_SCANNED_BYTE);
	stp_fail(c, "%s", message->text);
}

/* Stands in for a target variable on a path where it has no value. */
STP_LONG_NATIVE(__missing_value, const struct stp_string *why)
{
	stp_fail(c, "%s", why->text);
	return 0;
}

STP_VOID_NATIVE(warn, const struct stp_string *message)
{
	stp_send_long_message(c, STP_WARNING_PREFIX, message->text, STP_NULL);
}

STP_LONG_NATIVE(__warn_unread, const struct stp_string *message)
{
	stp_fn_warn(c, message);
	return 0;
}

STP_VOID_NATIVE(system, const struct stp_string *command)
{
	/* Cutting a command short could turn it into a different one. */
	if (command->length >= STP_MAX_PAYLOAD) {
		stp_fail(c, "a command for system() must be shorter than %d bytes",
			 STP_MAX_PAYLOAD);
		return;
	}
	if (command->length == stp_string_limit() && stp_session.cut_strings) {
		stp_fail(c,
			 "the command for system() may have been cut at %u bytes, so it is not run "
			 "(%s)",
			 command->length, "raise that with -DMAXSTRINGLEN=N");
		return;
	}
	stp_flush(c);
	stp_owe_work(c, STP_COST_OF_MESSAGE + command->length);
	stp_platform_send(STP_SYSTEM, command->text, command->length + 1);
}

/* The request travels with the output, so the file changes exactly here. */
STP_VOID_NATIVE(switch_file)
{
	stp_flush(c);
	stp_platform_write(c, "", 0);
}

/* Stands for a write that --skip-badvars left out. */
STP_LONG_NATIVE(__discard, stp_s64 value)
{
	return value;
}

STP_LONG_NATIVE(target)
{
	return stp_session.target;
}

STP_LONG_NATIVE(stp_pid)
{
	return stp_session.controller;
}

STP_STRING_NATIVE(module_name)
{
	stp_string_set(result, stp_platform_script_name());
}

STP_STRING_NATIVE(pp)
{
	stp_string_set(result, c->site->point);
}

STP_STRING_NATIVE(pn)
{
	stp_string_set(result, c->site->name);
}

STP_STRING_NATIVE(ppfunc)
{
	stp_string_set(result, c->site->function);
}

STP_STRING_NATIVE(probe_type)
{
	static const char *const names[] = {
		[_STP_PROBE_HANDLER_BEEN] = "begin_end",
		[_STP_PROBE_HANDLER_ITRACE] = "itrace",
		[_STP_PROBE_HANDLER_MARKER] = "kernel_marker",
		[_STP_PROBE_HANDLER_PERF] = "perf_event",
		[_STP_PROBE_HANDLER_PROCFS] = "procfs",
		[_STP_PROBE_HANDLER_TIMER] = "timer",
		[_STP_PROBE_HANDLER_HRTIMER] = "hrtimer",
		[_STP_PROBE_HANDLER_PROFILE_TIMER] = "profile_timer",
		[_STP_PROBE_HANDLER_UTRACE] = "utrace",
		[_STP_PROBE_HANDLER_UTRACE_SYSCALL] = "utrace_syscall",
		[_STP_PROBE_HANDLER_KPROBE] = "kprobe",
		[_STP_PROBE_HANDLER_KRETPROBE] = "kretprobe",
		[_STP_PROBE_HANDLER_UPROBE] = "uprobe",
		[_STP_PROBE_HANDLER_URETPROBE] = "uretprobe",
		[_STP_PROBE_HANDLER_HWBKPT] = "hardware_data_breakpoint",
		[_STP_PROBE_HANDLER_TRACEPOINT] = "kernel_tracepoint",
		[_STP_PROBE_HANDLER_NETFILTER] = "netfilter",
	};

	stp_string_set(result, names[c->probe_type]);
}

/* SplitMix64. */
STP_LONG_NATIVE(randint, stp_s64 bound)
{
	stp_u64 bits = c->random_state += 0x9e3779b97f4a7c15ULL;

	if (bound < 0) {
		stp_fail(c, "randint() needs a bound that is not negative, not %lld", bound);
		return 0;
	}
	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
	return bound ? (stp_s64)((bits ^ (bits >> 31)) % (stp_u64)bound) : 0;
}
