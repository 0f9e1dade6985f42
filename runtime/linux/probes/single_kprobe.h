/* SPDX-License-Identifier: GPL-2.0 */
/* One site as the kernel's kprobe or kretprobe: its callbacks, and whether it may be placed. */
#ifndef STP_LINUX_PROBES_SINGLE_KPROBE_H
#define STP_LINUX_PROBES_SINGLE_KPROBE_H

#include <linux/kprobes.h>

struct stp_site;

struct stp_kprobe {
	struct kretprobe kernel; /* An entry probe uses only its `kp`. */
	const struct stp_site *site;
	unsigned long address; /* The kernel may move its own copy past an ENDBR. */
	size_t pool_bytes;     /* What the kernel holds for a return probe's pending calls. */
};

/* Fills in the rest from `site`, whose image must be loaded. */
void stp_kprobe_set_up(struct stp_kprobe *probe);
/* Leaves it disabled. `return_count` is how many return probes the script has. */
int stp_kprobe_register(struct stp_kprobe *probe, unsigned int return_count);
/* Once it is unregistered. */
void stp_kprobe_credit_pool(struct stp_kprobe *probe);
/* The reason for an error of that function, or NULL. */
const char *stp_kprobe_explain(int error);

#endif
