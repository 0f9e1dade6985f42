// SPDX-License-Identifier: GPL-2.0
/* Raising and catching a handler's errors, and messages to the user. */
#include "internal.h"

/* Messages are built on the stack, which may be an interrupt's. */
#define MESSAGE_BYTES 512

const char stp_aborted[] = "aborted";
const char stp_declined[] = "declined";

void stp_fail(struct stp_context *c, const char *format, ...)
{
	struct stp_sink sink = { c->error_buffer, c->error_buffer + STP_ERROR_BYTES - 1, STP_NULL };
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	stp_put_format_list(&sink, format, arguments);
	__builtin_va_end(arguments);
	*sink.at = '\0';
	c->last_error = c->error_buffer;
}

void stp_fail_fault(struct stp_context *c, enum stp_space space, stp_u64 address, _Bool writing)
{
	stp_fail(c, "%s fault at %s address %#llx", writing ? "write" : "read",
		 space == STP_USER_SPACE ? "user" : "kernel", address);
}

static void fail_actions(struct stp_context *c)
{
	_Bool is_life = c->probe_type == _STP_PROBE_HANDLER_BEEN;
	_Bool is_long = is_life || c->probe_type == _STP_PROBE_HANDLER_PROCFS;
	stp_s64 usual = is_long ? stp_script.limits.life_actions : stp_script.limits.actions;

	stp_fail(c, "MAXACTION exceeded: this handler may run %lld statements (raise that with %s)",
		 is_life ? stp_session.life_actions : usual,
		 is_long ? "-DMAXACTION_INTERRUPTIBLE=N, by default 10 times -DMAXACTION=N"
			 : "-DMAXACTION=N");
}

_Bool stp_renew_actions(struct stp_context *c)
{
	stp_s64 slice = STP_SMALLER(c->actions_held_back, STP_STEPS_PER_PAUSE - c->actions_left);

	c->actions_held_back -= slice;
	c->actions_left += slice;
	if (c->actions_left < 0) {
		fail_actions(c);
		return 0;
	}
	stp_platform_pause(c, STP_NULL);
	return 1;
}

void stp_fail_division(struct stp_context *c)
{
	stp_fail(c, "division by 0");
}

void stp_fail_overloads(struct stp_context *c, const char *function)
{
	stp_fail(c, "all functions exhausted: every definition of '%s' ran 'next'", function);
}

_Bool stp_enter_call(struct stp_context *c)
{
	if (c->nesting >= stp_script.limits.nesting) {
		stp_fail(c, "MAXNESTING exceeded: calls may nest %lld deep (raise that with %s)",
			 stp_script.limits.nesting, "-DMAXNESTING=N");
		return 0;
	}
	if (stp_platform_stack_is_low(c)) {
		stp_fail(c, "MAXNESTING exceeded: the stack has no room for more than %u calls",
			 c->nesting);
		return 0;
	}
	c->nesting++;
	return 1;
}

void stp_place_error(struct stp_context *c, const char *place, _Bool is_users)
{
	if (c->error_place && (c->error_place_is_users || !is_users))
		return;
	c->error_place = place;
	c->error_place_is_users = is_users;
}

_Bool stp_catch(struct stp_context *c, struct stp_string *message)
{
	if (c->last_error == stp_aborted || c->actions_left < 0)
		return 0;
	if (message)
		stp_string_set(message, c->last_error);
	c->last_error = STP_NULL;
	c->error_place = STP_NULL;
	return 1;
}

static void send_message(const char *prefix, const char *format, __builtin_va_list arguments)
{
	char message[MESSAGE_BYTES];
	struct stp_sink sink = { message, message + sizeof(message) - 1, STP_NULL };

	stp_put_text(&sink, prefix);
	stp_put_format_list(&sink, format, arguments);
	if (sink.at[-1] != '\n')
		*sink.at++ = '\n';
	stp_platform_send(STP_OOB_DATA, message, (stp_u32)(sink.at - message));
}

void stp_report_warning(const char *format, ...)
{
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	send_message(STP_WARNING_PREFIX, format, arguments);
	__builtin_va_end(arguments);
}

void stp_report_error(const char *format, ...)
{
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	send_message(STP_ERROR_PREFIX, format, arguments);
	__builtin_va_end(arguments);
	stp_session.has_failed = 1;
	stp_session_exit();
}

void stp_send_long_message(struct stp_context *c, const char *prefix, const char *text,
			   const char *place)
{
	/* Once flushed, the print buffer is free, and is far larger than the stack could spare. */
	struct stp_sink sink = { c->print_start, c->print_start + STP_MAX_PAYLOAD - 1, STP_NULL };

	stp_flush(c);
	stp_put_text(&sink, prefix);
	stp_put_text(&sink, text);
	if (place && *place)
		stp_put_format(&sink, " near %s", place);
	if (sink.at[-1] != '\n')
		*sink.at++ = '\n';
	stp_platform_send(STP_OOB_DATA, c->print_start, (stp_u32)(sink.at - c->print_start));
}
