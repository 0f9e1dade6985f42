/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a page table's entry that tapsets look at. */
#ifndef STP_ARCH_PAGE_TABLES_H
#define STP_ARCH_PAGE_TABLES_H

#include <linux/pgtable.h>

#define STP_PTE_ADDRESS_BITS __phys_to_pte_val(PHYS_MASK &PAGE_MASK)
#define STP_PTE_SPECIAL PTE_SPECIAL

#endif
