// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */
#include <linux/module.h>

#include "frame.h"
#include "messages.h"
#include "namespaces.h"
#include "tasks.h"
#include "transport/transport.h"
#include "userspace/userspace.h"

/* staprun -b sets it, under the name that every staprun uses. */
static int buffer_megabytes;
module_param_named(_stp_bufsize, buffer_megabytes, int, 0);

static const struct stp_control_hooks control_hooks = {
	.receive = stp_receive_message,
	.poll = stp_poll_wanted_images,
};

static void remove_transport(void)
{
	stp_folder_remove();
	stp_trace_destroy();
	stp_control_destroy();
}

static int __init load(void)
{
	int error;

	error = stp_folder_create();
	if (!error)
		error = stp_trace_create(buffer_megabytes > 0 ? buffer_megabytes
							      : stp_script.limits.buffer_megabytes);
	if (!error)
		error = stp_control_create(&control_hooks);
	if (error) {
		remove_transport();
		return error;
	}
	stp_platform_send(STP_TRANSPORT, NULL, 0);
	return 0;
}

/* An open control or trace file pins the module, so nobody is reading or writing one by now. */
static void __exit unload(void)
{
	stp_abandon_script();
	stp_userspace_release();
	stp_namespaces_release();
	stp_release_target_cgroup();
	remove_transport();
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION(STP_DESCRIPTION);
MODULE_LICENSE("GPL");
