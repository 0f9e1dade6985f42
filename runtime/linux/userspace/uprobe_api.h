/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One interface over the kernel's two for uprobes. In the newer one, registering returns a handle.
 * Which one this kernel has is told by the type of uprobe_register(), and the compiler drops the
 * calls to the other.
 */
#ifndef STP_LINUX_UPROBE_API_H
#define STP_LINUX_UPROBE_API_H

#include <linux/fs.h>
#include <linux/uprobes.h>

struct uprobe;
typedef struct uprobe *stp_register_with_handle(struct inode *, loff_t, loff_t,
						struct uprobe_consumer *);

int uprobe_register_refctr(struct inode *inode, loff_t offset, loff_t counter,
			   struct uprobe_consumer *consumer);
void uprobe_unregister(struct inode *inode, loff_t offset, struct uprobe_consumer *consumer);
void uprobe_unregister_nosync(struct uprobe *uprobe, struct uprobe_consumer *consumer);
void uprobe_unregister_sync(void);

#define STP_UPROBES_HAVE_HANDLES __same_type(uprobe_register, stp_register_with_handle)

struct stp_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset, semaphore_offset;
	struct uprobe *handle;
};

/* The older filter has an argument more, before the address space. The user defines this. */
static bool stp_uprobe_wants(struct uprobe_consumer *consumer, struct mm_struct *mm);

static inline bool stp_older_uprobe_filter(struct uprobe_consumer *consumer, unsigned int occasion,
					   struct mm_struct *mm)
{
	return stp_uprobe_wants(consumer, mm);
}

static inline int stp_uprobe_register(struct stp_uprobe *probe)
{
	stp_register_with_handle *with_handle = (void *)uprobe_register;

	probe->consumer.filter =
		__builtin_choose_expr(__same_type(probe->consumer.filter, &stp_uprobe_wants),
				      stp_uprobe_wants, stp_older_uprobe_filter);
	if (!STP_UPROBES_HAVE_HANDLES)
		return uprobe_register_refctr(probe->inode, probe->offset, probe->semaphore_offset,
					      &probe->consumer);
	probe->handle =
		with_handle(probe->inode, probe->offset, probe->semaphore_offset, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
}

static inline void stp_uprobe_unregister(struct stp_uprobe *probe)
{
	if (STP_UPROBES_HAVE_HANDLES)
		uprobe_unregister_nosync(probe->handle, &probe->consumer);
	else
		uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
}

/* Returns once the kernel is done with every probe that has been unregistered. */
static inline void stp_uprobe_wait(void)
{
	if (STP_UPROBES_HAVE_HANDLES)
		uprobe_unregister_sync();
}

#endif
