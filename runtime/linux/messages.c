// SPDX-License-Identifier: GPL-2.0
/* The messages that staprun may send, when it may send them, and what each does. */
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "abi/image_tables.h"
#include "abi/stack_records.h"
#include "core/records.h"
#include "frame.h"
#include "messages.h"
#include "namespaces.h"
#include "owner.h"
#include "tasks.h"
#include "transport/transport.h"
#include "userspace/userspace.h"

static DEFINE_MUTEX(receiving);
static unsigned int stage = STP_BEFORE_START;

/* Scripts see the initial namespace's numbers, wherever staprun runs. */
static stp_s32 global_pid(stp_s32 local)
{
	stp_s32 global;

	rcu_read_lock();
	global = local > 0 ? pid_nr(find_vpid(local)) : 0;
	rcu_read_unlock();
	return global ?: local;
}

static int receive_start(const void *payload, size_t length)
{
	const struct stp_start_message *message = payload;

	stage = STP_WHILE_RUNNING;
	stp_session.target = global_pid(message->target);
	stp_session.controller = current->tgid;
	stp_start_script(message->target);
	return 0;
}

static int receive_exit(const void *payload, size_t length)
{
	stage = STP_AFTER_EXIT;
	stp_end_script();
	return 0;
}

static int receive_stop(const void *payload, size_t length)
{
	stp_session_stop();
	stp_platform_request_exit();
	return 0;
}

static int receive_attach(const void *payload, size_t length)
{
	stp_session.controller = current->tgid;
	stp_greet_new_staprun();
	return 0;
}

static int receive_ready(const void *payload, size_t length)
{
	return 0;
}

/* The message asks whether the module writes in bulk mode. */
static int receive_bulk(const void *payload, size_t length)
{
	return stp_script.bulk_mode ? 0 : -EINVAL;
}

static int receive_has_stacks(const void *payload, size_t length)
{
	stp_settings.reads_stacks = true;
	return stp_script.sends_stacks ? 0 : -EINVAL;
}

static int receive_is_unread(const void *payload, size_t length)
{
	return stp_trace_was_read() ? -EINVAL : 0;
}

/* Modules are found through their own symbol tables, so only the kernel's address is kept. */
static int receive_relocation(const void *payload, size_t length)
{
	const struct stp_relocation_message *message = payload;

	if (strncmp(message->module, "kernel", sizeof(message->module)) ||
	    strncmp(message->section, "_stext", sizeof(message->section)))
		return 0;
	if (stp_settings.kernel_text)
		return -EINVAL;
	stp_settings.kernel_text = message->address;
	return 0;
}

static int receive_timezone(const void *payload, size_t length)
{
	memcpy(&stp_session.timezone, payload, sizeof(stp_session.timezone));
	stp_session.timezone.name[STP_TZ_NAME_LEN - 1] = '\0';
	return 0;
}

static int receive_credentials(const void *payload, size_t length)
{
	const struct stp_credentials_message *message = payload;

	stp_set_credentials(message->groups);
	return 0;
}

static int receive_owner(const void *payload, size_t length)
{
	const struct stp_owner_message *message = payload;

	return stp_set_owner(message->uid);
}

static int receive_remote_id(const void *payload, size_t length)
{
	memcpy(&stp_settings.remote, payload, sizeof(stp_settings.remote));
	stp_settings.remote.uri[STP_REMOTE_URI_LEN - 1] = '\0';
	return 0;
}

static int receive_namespaces(const void *payload, size_t length)
{
	const struct stp_namespaces_message *message = payload;

	return stp_namespaces_choose(message->pid);
}

static int receive_cgroup(const void *payload, size_t length)
{
	const struct stp_cgroup_message *message = payload;

	return stp_choose_target_cgroup(message->descriptor);
}

static int receive_record_form(const void *payload, size_t length)
{
	const struct stp_record_form_message *message = payload;

	if (message->form < STP_FORM_TEXT || message->form > STP_FORM_ALL)
		return -EINVAL;
	stp_record_form = message->form;
	return 0;
}

static int receive_has_record_form(const void *payload, size_t length)
{
	const struct stp_record_form_message *message = payload;

	return message->form == stp_record_form ? 0 : -EINVAL;
}

#define SIZE_OF(name) sizeof(struct stp_##name##_message), sizeof(struct stp_##name##_message)
#define SETTING (STP_BEFORE_START | STP_ONLY_ONCE | STP_ONLY_ROOT)

static const struct stp_message_rule rules[] = {
	[STP_START] = { receive_start, SIZE_OF(start), STP_BEFORE_START },
	[STP_EXIT] = { receive_exit, 0, 0, STP_BEFORE_START | STP_WHILE_RUNNING },
	[STP_BULK] = { receive_bulk, 0, STP_MAX_PAYLOAD, STP_ANY_TIME },
	[STP_READY] = { receive_ready, 0, 0, STP_ANY_TIME },
	[STP_RELOCATION] = { receive_relocation, SIZE_OF(relocation),
			     STP_BEFORE_START | STP_ONLY_ROOT },
	[STP_TZINFO] = { receive_timezone, SIZE_OF(timezone), SETTING },
	[STP_PRIVILEGE_CREDENTIALS] = { receive_credentials, SIZE_OF(credentials), SETTING },
	[STP_REMOTE_ID] = { receive_remote_id, SIZE_OF(remote_id), SETTING },
	[STP_NAMESPACES_PID] = { receive_namespaces, SIZE_OF(namespaces),
				 STP_BEFORE_START | STP_ONLY_ONCE },
	[STP_TARGET_CGROUP] = { receive_cgroup, SIZE_OF(cgroup), STP_BEFORE_START | STP_ONLY_ONCE },
	[STP_RECORD_FORM] = { receive_record_form, SIZE_OF(record_form), SETTING },
	[STP_ASK_RECORD_FORM] = { receive_has_record_form, SIZE_OF(record_form), STP_ANY_TIME },
	[STP_ASK_STACKS] = { receive_has_stacks, 0, 0, STP_ANY_TIME },
	[STP_IDENTIFY_IMAGE] = { stp_receive_identify_image, SIZE_OF(identify_image),
				 STP_ANY_TIME | STP_ONLY_ROOT | STP_OUT_OF_TURN },
	[STP_ATTACH] = { receive_attach, 0, 0, STP_ANY_TIME },
	[STP_IS_UNREAD] = { receive_is_unread, 0, 0, STP_ANY_TIME },
	[STP_OWNER] = { receive_owner, SIZE_OF(owner), SETTING },
	[STP_IMAGE_TABLES] = { stp_receive_image_tables, sizeof(struct stp_tables_message),
			       STP_MAX_TABLES_BYTES,
			       STP_BEFORE_START | STP_WHILE_RUNNING | STP_ONLY_ROOT },
	[STP_OPEN_IMAGE] = { stp_receive_open_image, SIZE_OF(open_image),
			     STP_WHILE_RUNNING | STP_ONLY_ROOT | STP_OUT_OF_TURN },
	[STP_INTERPRETER] = { stp_receive_interpreter, SIZE_OF(interpreter),
			      STP_BEFORE_START | STP_WHILE_RUNNING | STP_ONLY_ROOT },
	[STP_TAKE_GENERATED_CODE] = { stp_receive_take_generated_code, sizeof(u64), sizeof(u64),
				      STP_WHILE_RUNNING | STP_ONLY_ROOT | STP_OUT_OF_TURN },
	[STP_GENERATED_TABLES] = { stp_receive_generated_tables,
				   sizeof(u64) + sizeof(struct stp_tables_message),
				   STP_MAX_TABLES_BYTES, STP_WHILE_RUNNING | STP_ONLY_ROOT },
	[STP_SERVE_IMAGES] = { stp_receive_serve_images, 0, 0, STP_ANY_TIME | STP_ONLY_ROOT },
	[STP_STOP] = { receive_stop, 0, 0, STP_WHILE_RUNNING },
};

static int dispatch(u32 type, const void *payload, size_t length)
{
	static bool was_received[ARRAY_SIZE(rules)];
	const struct stp_message_rule *rule = &rules[type];
	int error;

	if (!(rule->flags & stage) || (rule->flags & STP_ONLY_ONCE && was_received[type]))
		return -EINVAL;
	error = rule->receive(payload, length);
	was_received[type] |= !error;
	return error;
}

int stp_receive_message(u32 type, const void __user *payload, size_t length)
{
	const struct stp_message_rule *rule;
	void *copy;
	int error;

	if (type >= ARRAY_SIZE(rules))
		return -EINVAL;
	rule = &rules[type];
	if (!rule->receive || length < rule->shortest || length > rule->longest)
		return -EINVAL;
	if (rule->flags & STP_ONLY_ROOT && !capable(CAP_SYS_MODULE))
		return -EPERM;
	copy = vmemdup_user(payload, length);
	if (IS_ERR(copy))
		return PTR_ERR(copy);
	/* Another thread may be in the middle of a long START. */
	if (type == STP_EXIT)
		stp_cancel_attach();

	if (rule->flags & STP_OUT_OF_TURN) {
		error = dispatch(type, copy, length);
	} else {
		mutex_lock(&receiving);
		error = dispatch(type, copy, length);
		mutex_unlock(&receiving);
	}
	kvfree(copy);
	return error;
}
