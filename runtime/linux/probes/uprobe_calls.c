// SPDX-License-Identifier: GPL-2.0
/* What the rules for following calls need of the kernel. */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "../compat/library.h"
#include "../compat/uprobe_tasks.h"
#include "abi/processor.h"
#include "uprobe_calls.h"
#include STP_ARCH_FILE(user_calls.h)

static const struct stp_uprobe_sites *sites;

void stp_follow_calls_of(const struct stp_uprobe_sites *given)
{
	sites = given;
}

/*
 * All calls below a catch are over. Coroutines' stacks may lie side by side, so this serves only
 * on a thread's own: the first thread's, or one that has the thread's local storage at its top.
 */
static void forget_calls_below(const struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;
	unsigned long top =
		thread_group_leader(current) ? mm->start_stack : stp_user_thread_pointer(regs);
	unsigned long address = regs->sp, bottom = address;
	struct vm_area_struct *area;

	if (mmap_read_lock_killable(mm))
		return;
	area = vma_lookup(mm, address);
	if (area && address < top && top <= area->vm_end)
		bottom = area->vm_start;
	mmap_read_unlock(mm);
	stp_forget_departed_calls(bottom, address);
}

#include "visit_rules.h"
