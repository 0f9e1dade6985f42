// SPDX-License-Identifier: GPL-2.0
/*
 * Gets memory for growing arrays. A handler may hold any of the kernel's locks, so it only raises
 * an interrupt, which then wakes a worker that can allocate.
 */
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "frame.h"

static void refill(struct work_struct *work)
{
	stp_supply_refill();
}

static DECLARE_WORK(refill_work, refill);

/* On the handlers' own CPU and ahead of their task, so that a burst waits for its memory. */
static void wake_worker(struct irq_work *work)
{
	queue_work(system_highpri_wq, &refill_work);
}

static DEFINE_IRQ_WORK(refill_interrupt, wake_worker);

void stp_platform_request_refill(void)
{
	irq_work_queue(&refill_interrupt);
}

void stp_finish_refills(void)
{
	irq_work_sync(&refill_interrupt);
	cancel_work_sync(&refill_work);
}
