// SPDX-License-Identifier: GPL-2.0
/* Raising and catching a handler's errors, and messages to the user. */
#include "internal.h"

/* Messages are built on the stack, which may be an interrupt's. */
#define MESSAGE_BYTES 512

const char stp_aborted[] = "aborted";
const char stp_declined[] = "declined";

void stp_fail(struct stp_context *c, const char *format, ...)
{
	struct stp_sink sink = { .at = c->error_buffer,
				 .end = c->error_buffer + STP_ERROR_BYTES - 1 };
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	stp_put_format_list(&sink, format, arguments);
	__builtin_va_end(arguments);
	*sink.at = '\0';
	if (sink.was_cut)
		stp_count_cut();
	c->last_error = c->error_buffer;
	stp_owe_work(c, STP_COST_OF_ERROR);
}

void stp_fail_fault(struct stp_context *c, enum stp_space space, stp_u64 address, _Bool writing)
{
	stp_fail(c, "%s fault at %s address %#llx", writing ? "write" : "read",
		 space == STP_USER_SPACE ? "user" : "kernel", address);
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
	c->nesting++;
	return 1;
}

void stp_fail_stack(struct stp_context *c)
{
	stp_fail(c, "MAXNESTING exceeded: the stack has no room for more calls; nest fewer");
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
	if (c->last_error == stp_aborted || (c->cached & STP_CACHED_BUDGET_IS_SPENT))
		return 0;
	if (message)
		stp_string_set(message, c->last_error);
	c->last_error = STP_NULL;
	c->error_place = STP_NULL;
	c->cached &= ~STP_CACHED_MEMORY_IS_SPENT;
	return 1;
}

static void send_message(const char *prefix, const char *format, __builtin_va_list arguments)
{
	char message[MESSAGE_BYTES];
	struct stp_sink sink = { .at = message, .end = message + sizeof(message) - 1 };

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
	struct stp_sink sink = { .at = c->print_start,
				 .end = c->print_start + STP_MAX_PAYLOAD - 1 };

	stp_flush(c);
	stp_put_text(&sink, prefix);
	stp_put_bytes(&sink, text, stp_text_length(text, STP_MAX_PAYLOAD));
	if (place && *place)
		stp_put_format(&sink, " near %s", place);
	if (sink.was_cut)
		stp_count_cut();
	if (sink.at[-1] != '\n')
		*sink.at++ = '\n';
	stp_owe_work(c,
		     STP_COST_OF_MESSAGE + (sink.at - c->print_start) * STP_COST_OF_WRITTEN_BYTE);
	stp_platform_send(STP_OOB_DATA, c->print_start, (stp_u32)(sink.at - c->print_start));
}
