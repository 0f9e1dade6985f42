// SPDX-License-Identifier: GPL-2.0
/* Which NUMA node holds an address. */
#include <linux/hardirq.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "abi/services.h"
#include "core/native.h"

STP_LONG_NATIVE(addr_to_node, stp_s64 address)
{
	struct page *page;
	bool is_present;
	int node;

	if (virt_addr_valid(address))
		return page_to_nid(virt_to_page(address));
	/* Dropping the reference could free the page, which an NMI must not do. */
	if (in_nmi() || !current->mm || (unsigned long)address >= TASK_SIZE_MAX)
		return NUMA_NO_NODE;
	/* Nothing faults, but a debug kernel warns of access_ok() in an interrupt unless it is told
	 * so. */
	pagefault_disable();
	is_present = get_user_page_fast_only(address & PAGE_MASK, 0, &page);
	pagefault_enable();
	if (!is_present)
		return NUMA_NO_NODE;
	node = page_to_nid(page);
	put_page(page);
	return node;
}
