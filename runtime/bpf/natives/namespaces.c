// SPDX-License-Identifier: GPL-2.0
/* IDs as a process in other namespaces sees them. */
#include "../../abi/bpf_viewer.h"
#include "../tasks.h"

#define DEEPEST_LEVEL 32

struct stp_viewer stp_bpf_host_viewer;

/* A struct pid holds a number for each level of namespace, down to its own. */
STP_LONG_NATIVE(__ns_pid_number, stp_s64 id)
{
	stp_u32 deepest = id ? STP_LOAD(stp_u32, id, pid, level) : 0;

	for (stp_u32 level = 0; id && level <= deepest && level <= DEEPEST_LEVEL; level++) {
		stp_u64 number = id + STP_OFFSET(pid, numbers) + level * STP_SIZE(upid);
		stp_u64 space = STP_LOAD(stp_u64, number, upid, ns) + STP_OFFSET(pid_namespace, ns);

		if (STP_PEEK(stp_u32, space, ns_common, inum) == stp_bpf_host_viewer.pid_namespace)
			return STP_LOAD(int, number, upid, nr);
	}
	return 0;
}

static stp_u32 as_seen(const struct stp_id_map *map, stp_u32 id)
{
	const struct stp_id_range *ranges = (const void *)map->ranges;

	for (stp_u32 i = 0; i < map->count; i++) {
		if (id - ranges[i].outside < ranges[i].count)
			return id - ranges[i].outside + ranges[i].inside;
	}
	return map->unmapped;
}

STP_LONG_NATIVE(__ns_uid, stp_s64 id)
{
	return as_seen(&stp_bpf_host_viewer.users, id);
}

STP_LONG_NATIVE(__ns_gid, stp_s64 id)
{
	return as_seen(&stp_bpf_host_viewer.groups, id);
}

STP_LONG_NATIVE(is_myproc)
{
	return STP_PEEK(stp_u32, STP_OF_CURRENT(stp_u64, cred), cred, euid) ==
	       stp_bpf_host_viewer.owner;
}
