/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of a loaded module's parts. Linux 6.4 gave each kind of memory its own record. */
#ifndef STP_LINUX_COMPAT_MODULE_MEMORY_H
#define STP_LINUX_COMPAT_MODULE_MEMORY_H

#include <linux/module.h>

static inline void stp_measure_module(const struct module *module, size_t *text, size_t *data)
{
#ifdef for_each_mod_mem_type
	*text = module->mem[MOD_TEXT].size;
	*data = module->mem[MOD_DATA].size + module->mem[MOD_RODATA].size +
		module->mem[MOD_RO_AFTER_INIT].size;
#else
	*text = module->core_layout.text_size;
	*data = module->core_layout.size - *text;
#endif
}

#endif
