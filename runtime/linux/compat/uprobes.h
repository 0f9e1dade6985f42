/* SPDX-License-Identifier: GPL-2.0 */
/* One interface over the kernel's several for uprobes. */
#ifndef STP_LINUX_COMPAT_UPROBES_H
#define STP_LINUX_COMPAT_UPROBES_H

#include <linux/fs.h>
#include <linux/uprobes.h>

#include "abi/processor.h"
#include "kernel_features.h"
#include STP_ARCH_FILE(user_calls.h)

struct stp_uprobe {
	struct uprobe_consumer consumer;
	struct stp_uprobe *original; /* Only in a twin. See stp_uprobe_reapply(). */
	struct inode *inode;
	loff_t offset, semaphore_offset;
	struct uprobe *handle;
};

/* The file that includes this defines these two. */
static bool stp_uprobe_wants(struct uprobe_consumer *consumer, struct mm_struct *mm);
static void stp_uprobe_is_hit(struct uprobe_consumer *consumer, struct pt_regs *regs);

static inline struct stp_uprobe *stp_uprobe_original(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct stp_uprobe, consumer)->original;
}

#if STP_HAS_UPROBE_DATA
static int stp_uprobe_handler(struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *data)
#else
static int stp_uprobe_handler(struct uprobe_consumer *consumer, struct pt_regs *regs)
#endif
{
	stp_ready_for_probed_instruction(regs);
	if (!stp_uprobe_original(consumer))
		stp_uprobe_is_hit(consumer, regs);
	return 0;
}

#if STP_HAS_UPROBE_PLAIN_FILTER
static bool stp_uprobe_filter(struct uprobe_consumer *consumer, struct mm_struct *mm)
#else
static bool stp_uprobe_filter(struct uprobe_consumer *consumer, enum uprobe_filter_ctx occasion,
			      struct mm_struct *mm)
#endif
{
	struct stp_uprobe *original = stp_uprobe_original(consumer);

	return stp_uprobe_wants(original ? &original->consumer : consumer, mm);
}

static inline int stp_uprobe_register(struct stp_uprobe *probe)
{
	probe->consumer.handler = stp_uprobe_handler;
	probe->consumer.filter = stp_uprobe_filter;
#if STP_EXPORTS_uprobe_register_refctr
	return uprobe_register_refctr(probe->inode, probe->offset, probe->semaphore_offset,
				      &probe->consumer);
#else
	probe->handle = uprobe_register(probe->inode, probe->offset, probe->semaphore_offset,
					&probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
#endif
}

static inline void stp_uprobe_unregister(struct stp_uprobe *probe)
{
#if STP_EXPORTS_uprobe_unregister_sync
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
#else
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
#endif
}

/*
 * Has the kernel ask again which processes are to have the breakpoint. Few kernels export
 * uprobe_apply(), but a second consumer adds the missing ones as it comes, and removes the unwanted
 * as it goes. stp_uprobe_wait() must come before `twin` is used again.
 */
static inline int stp_uprobe_reapply(struct stp_uprobe *probe, struct stp_uprobe *twin)
{
	int error;

	*twin = (struct stp_uprobe){ .original = probe,
				     .inode = probe->inode,
				     .offset = probe->offset,
				     .semaphore_offset = probe->semaphore_offset };
	error = stp_uprobe_register(twin);
	if (!error)
		stp_uprobe_unregister(twin);
	return error;
}

/* Returns once the kernel is done with every probe that has been unregistered. */
static inline void stp_uprobe_wait(void)
{
#if STP_EXPORTS_uprobe_unregister_sync
	uprobe_unregister_sync();
#endif
}

#endif
