/* SPDX-License-Identifier: GPL-2.0 */
/* What linux/compat/cgroups.h is to a module. A struct cgroup is in the kernel's memory. */
#ifndef STP_BPF_CGROUPS_H
#define STP_BPF_CGROUPS_H

#include <linux/string.h>

#include "peek.h"

#define STP_LONGEST_FILE_NAME 255

struct cgroup;

/* BPF programs run under RCU. */
#define rcu_read_lock()
#define rcu_read_unlock()

#define stp_cgroup_of(task)                                                                        \
	STP_PEEK(struct cgroup *, STP_PEEK(stp_u64, bpf_task(), task_struct, cgroups), css_set,    \
		 dfl_cgrp)
#define stp_cgroup_id(group) bpf_cgroup()
/* A cgroup starts with its own state. */
#define stp_cgroup_parent(group) STP_PEEK(struct cgroup *, group, cgroup_subsys_state, parent)
#define stp_cgroup_depth(group) STP_PEEK(int, group, cgroup, level)

/* It lasts until the next call, or the next message. */
static inline const char *stp_cgroup_name(const struct cgroup *group)
{
	stp_u64 node = STP_PEEK(stp_u64, group, cgroup, kn);

	bpf_read_kernel_text(stp_runner->message, STP_LONGEST_FILE_NAME + 1,
			     STP_PEEK(stp_u64, node, kernfs_node, name));
	return stp_runner->message;
}

#endif
