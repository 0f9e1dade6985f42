// SPDX-License-Identifier: GPL-2.0
/* The current task's cgroup. The kernel's own functions for its path take a lock. */
#include "../compat/cgroups.h"
#include "core/native.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

STP_LONG_NATIVE(cgroup_id)
{
	u64 id;

	rcu_read_lock();
	id = stp_cgroup_id(stp_cgroup_of(current));
	rcu_read_unlock();
	return id;
}

static bool pay_for_name(struct stp_context *c, size_t length)
{
	return stp_spend_work(c, STP_COST_OF_FAR_CACHE_MISS + length * STP_COST_OF_SCANNED_BYTE);
}

/* The names come last first, so one walk measures the path and another fills it in. */
static void put_path(struct stp_context *c, struct stp_sink *sink, struct cgroup *own)
{
	size_t room = sink->end - sink->at, total = 0, at;
	struct cgroup *group;

	for (group = own; stp_cgroup_depth(group); group = stp_cgroup_parent(group)) {
		size_t length = strlen(stp_cgroup_name(group));

		if (!pay_for_name(c, 2 * length))
			return;
		total += 1 + length;
	}
	at = total;
	for (group = own; stp_cgroup_depth(group); group = stp_cgroup_parent(group)) {
		const char *name = stp_cgroup_name(group);
		size_t length = strnlen(name, at - 1);

		at -= 1 + length;
		if (at >= room)
			continue;
		sink->at[at] = '/';
		memcpy(sink->at + at + 1, name, min(length, room - at - 1));
	}
	sink->at += min(total, room);
	sink->was_cut = total > room;
	if (own && !total)
		stp_put_text(sink, "/");
}

STP_STRING_NATIVE(cgroup_path)
{
	struct stp_sink sink = stp_sink_for_string(result);

	rcu_read_lock();
	put_path(c, &sink, stp_cgroup_of(current));
	rcu_read_unlock();
	stp_sink_finish_string(&sink, result);
}

/* Moves `*end` back over the path's last name, and returns that name's length; 0 if none is left.
 */
static size_t take_last_name(const char *path, const char **end)
{
	size_t length = 0;

	while (*end > path && (*end)[-1] == '/')
		--*end;
	for (; *end > path && (*end)[-1] != '/'; --*end)
		length++;
	return length;
}

static bool is_under(struct stp_context *c, struct cgroup *group, const char *path, const char *end)
{
	const char *rest = end;
	int depth = 0;

	while (take_last_name(path, &rest))
		depth++;
	if (!group || stp_cgroup_depth(group) < depth)
		return false;
	for (; stp_cgroup_depth(group); group = stp_cgroup_parent(group)) {
		const char *name = stp_cgroup_name(group);
		size_t length = stp_cgroup_depth(group) > depth ? 0 : take_last_name(path, &end);

		if (!pay_for_name(c, length) ||
		    (length && (strncmp(name, end, length) || name[length])))
			return false;
	}
	return true;
}

STP_LONG_NATIVE(under_cgroup, const struct stp_string *path)
{
	const char *start = path->text, *end = start + path->length;
	size_t mount = strlen(USUAL_MOUNT);
	bool result;

	/* An unset variable must not match every task. */
	if (!path->length || !stp_spend_work(c, 2 * path->length * STP_COST_OF_SCANNED_BYTE))
		return 0;
	if (!strncmp(start, USUAL_MOUNT, mount) && (start + mount == end || start[mount] == '/'))
		start += mount;
	rcu_read_lock();
	result = is_under(c, stp_cgroup_of(current), start, end);
	rcu_read_unlock();
	return result;
}
