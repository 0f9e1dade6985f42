/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a probe family provides, and what the frame gives it. A family is one file in probes/ and
 * one line in the list in abi/sites.h. It runs its handlers through hit.h.
 */
#ifndef STP_LINUX_FAMILY_H
#define STP_LINUX_FAMILY_H

#include "hit.h"

/*
 * The hooks are called only if the script has a site of the family, one at a time, and in a task
 * that may sleep. All but `attach` may be NULL.
 */
struct stp_family_ops {
	/*
	 * Attaches the family's sites, in staprun's task, before the begin probes. On failure it
	 * calls stp_report_error() and returns a negative errno. It need not undo anything: the
	 * last three hooks follow in any case.
	 */
	int (*attach)(void);
	/* The begin probes are over and handlers now run. The -c command is still held. */
	void (*begun)(void);
	/* Some site's stp_site_is_wanted() has changed. During `attach`, no condition holds yet. */
	void (*conditions_changed)(void);
	/* A module that some anchor names has come, or is about to go. Its anchors say which. */
	void (*modules_changed)(void);
	/* Follows that, once the kernel has killed the kprobes in the code that is going. */
	void (*module_code_is_gone)(void);
	/* A CPU has come online since `attach`, perhaps for the second time. */
	void (*cpu_came_online)(unsigned int cpu);
	/* Unhooks every site. No new handler starts by now, but some may still be running. */
	void (*detach)(void);
	/*
	 * After every family's `detach`: returns once the kernel can no longer call the family.
	 * The frame has waited for the callbacks of hooks.h.
	 */
	void (*wait)(void);
	/* After every family's `wait`: reports what was missed, and frees. End probes come next. */
	void (*release)(void);
};

#define STP_DECLARE_FAMILY(NAME, name) extern const struct stp_family_ops stp_##name##_family;
STP_ATTACHED_FAMILIES(STP_DECLARE_FAMILY)

static inline bool stp_site_is_wanted(const struct stp_site *site)
{
	return !site->condition || READ_ONCE(*site->condition);
}

unsigned int stp_count_sites(enum stp_family family);
/* Zeroed; freed by stp_platform_free(). On failure it reports the error and returns NULL. */
void *stp_allocate_table(size_t count, size_t size);
/* For each turn of a long loop in `attach`. It yields the CPU; if true, return -EINTR. */
bool stp_attach_is_interrupted(void);
/* Reports that `site` cannot be attached, and returns `error`. `reason` may be NULL. */
int stp_refuse_site(const struct stp_site *site, int error, const char *reason);

/* For `wait`: an RCU grace period since the last `detach`, which the families share. */
void stp_wait_for_rcu(void);

/* The value of a kernel or module anchor, or 0 while its module is not loaded. */
unsigned long stp_anchor_value(const struct stp_anchor *anchor);
/* The load bias of a program's anchor in the current process. Calls stp_fail() if it has none. */
stp_s64 stp_program_bias(struct stp_context *c, const struct stp_anchor *anchor);

#endif
