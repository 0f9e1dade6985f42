// SPDX-License-Identifier: GPL-2.0
/* The script's end of the control channel. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../core/records.h"
#include "user.h"

struct message {
	stp_u32 type;
	union {
		struct stp_start_message start;
		struct stp_timezone_message timezone;
		struct stp_record_form_message records;
		char bytes[STP_MAX_PAYLOAD];
	} __attribute__((packed));
} __attribute__((packed));

static _Bool is_prepared;

/* A name that is not a global's is passed over, as the kernel does. staprun warns about it. */
static _Bool apply_setting(char *setting)
{
	char *value = strchr(setting, '=');

	if (!value)
		return 1;
	*value++ = '\0';
	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		const struct stp_global *global = &stp_script.globals[i];

		/* A later one of the same name is a tapset's own. */
		if (strcmp(global->name, setting) != 0 || global->key_count || !global->storage ||
		    global->kind == STP_AGGREGATE)
			continue;
		if (stp_set_global(global, value))
			return 1;
		stp_report_error("'%s' does not suit the global '%s'", value, setting);
		return 0;
	}
	return 1;
}

static void start(struct stp_start_message message, char **settings)
{
	_Bool is_ready = 1;

	stp_session.target = message.target;
	stp_session.controller = getppid();
	for (; *settings; settings++)
		is_ready = is_ready && apply_setting(*settings);
	message.result = is_ready ? -ENOMEM : -EINVAL;
	stp_user_context = stp_context_create(0);
	is_prepared = is_ready && stp_user_context && stp_session_prepare() && stp_timers_start() &&
		      stp_profiler_start();
	if (is_prepared) {
		stp_user_context->stack_floor = stp_user_stack_floor();
		stp_session_begin();
		message.result = 0;
	}
	stp_platform_send(STP_START, (const char *)&message, sizeof(message));
}

/* Serves the timers and samplers until a message comes. False if staprun has gone. */
static _Bool receive(struct message *message)
{
	struct pollfd waits[] = { { STP_USER_CONTROL_FD, POLLIN, 0 },
				  { stp_profiler_descriptor(), POLLIN, 0 } };

	while (!waits[0].revents) {
		stp_u64 next_attempt = stp_profiler_run();
		stp_u64 next_timer = stp_timers_run();
		stp_u64 deadline = next_attempt < next_timer ? next_attempt : next_timer;
		stp_u64 now = stp_platform_monotonic_ns();
		stp_u64 wait = deadline > now ? deadline - now : 0;
		struct timespec timeout = { (time_t)(wait / 1000000000),
					    (long)(wait % 1000000000) };

		stp_user_flush_records();
		ppoll(waits, STP_COUNT_OF(waits), deadline == STP_NEVER ? STP_NULL : &timeout,
		      STP_NULL);
	}
	memset(message, 0, sizeof(*message));
	return read(STP_USER_CONTROL_FD, message, sizeof(*message)) >=
	       (ssize_t)sizeof(message->type);
}

int main(int argc, char **argv)
{
	struct message message;
	_Bool has_started = 0;
	int type;
	socklen_t size = sizeof(type);

	if (argc < 1 || getsockopt(STP_USER_CONTROL_FD, SOL_SOCKET, SO_TYPE, &type, &size) != 0) {
		fputs("This is a script built for --runtime=user. Run it with staprun.\n", stderr);
		return 1;
	}
	stp_platform_send(STP_TRANSPORT, "", 0);
	while (receive(&message) && message.type != STP_EXIT) {
		if (message.type == STP_TZINFO)
			stp_session.timezone = message.timezone;
		if (message.type == STP_RECORD_FORM && !has_started)
			stp_record_form = message.records.form;
		if (message.type == STP_START && !has_started) {
			has_started = 1;
			start(message.start, argv + 1);
			if (is_prepared)
				stp_input_ask();
		}
		if (message.type == STP_INPUT && is_prepared)
			stp_input_take(message.bytes);
	}

	stp_profiler_stop();
	stp_session_stop();
	if (is_prepared)
		stp_session_end();
	stp_platform_send(STP_EXIT, "", 0);
	stp_timers_release();
	stp_profiler_release();
	stp_session_release();
	stp_context_destroy(stp_user_context);
	return 0;
}
