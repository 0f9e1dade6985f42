/* SPDX-License-Identifier: GPL-2.0 */
/* The hierarchy of cgroup 2. On a kernel without cgroups, every task's cgroup is NULL. */
#ifndef STP_LINUX_COMPAT_CGROUPS_H
#define STP_LINUX_COMPAT_CGROUPS_H

#ifdef STP_BPF_TARGET
#include "bpf/cgroups.h"
#else
#include <linux/cgroup.h>

#include "kernel_features.h"

struct cgroup;

#if STP_EXPORTS_cgroup_get_from_fd
#define stp_cgroup_get(descriptor) cgroup_get_from_fd(descriptor)
#define stp_cgroup_put(group) cgroup_put(group)
#else
#define stp_cgroup_get(descriptor) ((struct cgroup *)ERR_PTR(-EOPNOTSUPP))
#define stp_cgroup_put(group) ((void)(group))
#endif

/* All under RCU, and with no lock: cgroup 2 neither moves nor renames a cgroup. */
#ifdef CONFIG_CGROUPS
#define stp_cgroup_of(task) task_dfl_cgroup((struct task_struct *)(task))
#define stp_cgroup_id(group) cgroup_id(group)
#define stp_cgroup_parent(group) cgroup_parent(group)
#define stp_cgroup_depth(group) ((group)->level)
/* Newer kernels mark the name __rcu. */
#define stp_cgroup_name(group) ((const char __force *)READ_ONCE((group)->kn->name))
#define stp_cgroup_is_under(group, ancestor) cgroup_is_descendant(group, ancestor)
#define stp_cgroup_is_removed(group) (!(READ_ONCE((group)->self.flags) & CSS_ONLINE))
#else
#define stp_cgroup_of(task) ((struct cgroup *)NULL)
#define stp_cgroup_id(group) 0
#define stp_cgroup_parent(group) (group)
#define stp_cgroup_depth(group) ((void)(group), 0)
#define stp_cgroup_name(group) ""
#define stp_cgroup_is_under(group, ancestor) false
#define stp_cgroup_is_removed(group) false
#endif
#endif

#endif
