/* SPDX-License-Identifier: GPL-2.0 */
/* A loaded module's parts. Linux 6.4 gave each kind of memory its own record. */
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

/* Its notes are among them. */
static inline const u8 *stp_module_constants(const struct module *module, size_t *size)
{
#ifdef for_each_mod_mem_type
	*size = module->mem[MOD_RODATA].size;
	return module->mem[MOD_RODATA].base;
#else
	*size = module->core_layout.ro_size - module->core_layout.text_size;
	return module->core_layout.base + module->core_layout.text_size;
#endif
}

#endif
