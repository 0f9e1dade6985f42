// SPDX-License-Identifier: GPL-2.0
/* The script's run: its start, the tick that speaks for the handlers, and its end. */
#include <linux/module.h>

#include "compat/timers.h"
#include "core/records.h"
#include "frame.h"
#include "messages.h"
#include "namespaces.h"
#include "natives/kernel_walk.h"
#include "owner.h"
#include "tasks.h"
#include "transport/transport.h"
#include "userspace/userspace.h"

#define TICK_MS 10

static bool has_started, has_begun, has_ended;
static bool exit_is_requested, exit_request_is_sent, exit_is_received;

static void on_tick(struct timer_list *timer);
static void answer_exit(struct timer_list *timer);
static DEFINE_TIMER(tick, on_tick);
static DEFINE_TIMER(exit_answer, answer_exit);

static int set_parameter(const char *text, const struct kernel_param *parameter)
{
	/* Handlers rely on the globals' locks, which a write through sysfs would not take. */
	if (READ_ONCE(has_started))
		return -EBUSY;
	return text && stp_set_global(parameter->arg, text) ? 0 : -EINVAL;
}

const struct kernel_param_ops stp_parameter_ops = { .set = set_parameter };

#define SAME_OFFSET(ours, theirs)                                                                  \
	static_assert(offsetof(struct stp_parameter, ours) == offsetof(struct kernel_param, theirs))
static_assert(sizeof(struct stp_parameter) == sizeof(struct kernel_param));
SAME_OFFSET(name, name);
SAME_OFFSET(module, mod);
SAME_OFFSET(ops, ops);
SAME_OFFSET(permissions, perm);
SAME_OFFSET(level, level);
SAME_OFFSET(flags, flags);
SAME_OFFSET(global, arg);

const char *stp_platform_script_name(void)
{
	return THIS_MODULE->name;
}

void stp_platform_request_exit(void)
{
	WRITE_ONCE(exit_is_requested, true);
}

/* A handler may hold any lock of the scheduler's, so it wakes nobody. This does it instead. */
static void notify_staprun(void)
{
	if (READ_ONCE(exit_is_requested) && !exit_request_is_sent) {
		exit_request_is_sent = true;
		stp_platform_send(STP_REQUEST_EXIT, NULL, 0);
	}
	stp_trace_wake_readers();
	stp_control_wake_reader();
}

static void schedule_tick(void)
{
	mod_timer(&tick, jiffies + msecs_to_jiffies(TICK_MS));
}

static void on_tick(struct timer_list *timer)
{
	stp_userspace_tick();
	stp_families_check_conditions();
	stp_report_too_many_skips();
	notify_staprun();
	schedule_tick();
}

static int attach_and_begin(void)
{
	int error;

	if (stp_session.has_failed || !stp_owner_may_start())
		return -EPERM;
	if (stp_script.sends_stacks && !stp_settings.reads_stacks) {
		stp_report_error("this script calls print_folded(), which needs a later staprun");
		return -EPROTO;
	}
	stp_namespaces_default_to_current();
	if (!stp_session_prepare())
		return -ENOMEM;
	error = stp_contexts_create() ?: stp_kernel_walk_start();
	if (!error)
		error = stp_userspace_start(stp_families_rearm);
	if (!error)
		error = stp_families_attach();
	if (error)
		return error;
	has_begun = true;
	stp_session_begin();
	stp_families_begin();
	return 0;
}

static void shut_down(void)
{
	if (!has_started || has_ended)
		return;
	has_ended = true;
	stp_session_stop();
	timer_delete_sync(&tick);
	stp_tasks_stop();
	stp_families_detach();
	stp_userspace_stop();
	stp_report_too_many_skips();
	if (has_begun)
		stp_session_end();
	stp_control_open_reserve();
	stp_report_losses();
	stp_trace_report_overwritten();
	stp_families_release();
	stp_tasks_release();
	stp_kernel_walk_stop();
	stp_contexts_destroy();
	stp_session_release();
}

void stp_start_script(stp_s32 target)
{
	struct stp_start_message reply = { .target = target };

	WRITE_ONCE(has_started, true);
	reply.result = attach_and_begin();
	if (reply.result)
		shut_down();
	stp_platform_send(STP_START, (const char *)&reply, sizeof(reply));
	notify_staprun();
	if (!reply.result)
		schedule_tick();
}

/* SystemTap's staprun reads in other threads, and stops them as soon as it has the answer. */
static void answer_exit(struct timer_list *timer)
{
	if (stp_trace_has_busy_reader_threads())
		mod_timer(timer, jiffies + msecs_to_jiffies(TICK_MS));
	else
		stp_platform_send(STP_EXIT, NULL, 0);
	notify_staprun();
}

void stp_end_script(void)
{
	shut_down();
	exit_request_is_sent = true;
	exit_is_received = true;
	answer_exit(&exit_answer);
}

/* A staprun that was killed may have taken a message that it never acted on. */
void stp_greet_new_staprun(void)
{
	struct stp_attach_message reply = { stp_trace_last_sequence(), has_started };

	stp_announce_owner();
	stp_records_repeat_start();
	stp_platform_send(STP_ATTACH, (const char *)&reply, sizeof(reply));
	stp_trace_report_overwritten();
	if (exit_is_received)
		stp_platform_send(STP_EXIT, NULL, 0);
	else if (!has_started)
		stp_platform_send(STP_TRANSPORT, NULL, 0);
	else if (has_ended || READ_ONCE(exit_is_requested))
		stp_platform_send(STP_REQUEST_EXIT, NULL, 0);
	stp_control_wake_reader();
}

void stp_abandon_script(void)
{
	timer_delete_sync(&exit_answer);
	shut_down();
}
