/* SPDX-License-Identifier: GPL-2.0 */
/* A loaded module's parts. Linux 6.4 gave each kind of memory its own record. */
#ifndef STP_LINUX_COMPAT_MODULE_MEMORY_H
#define STP_LINUX_COMPAT_MODULE_MEMORY_H

#include <linux/module.h>

#define STP_KEEPS_DATA_SYMBOLS IS_ENABLED(CONFIG_KALLSYMS_ALL)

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

/* From its file in /sys/module/NAME/sections, which a module has once it is live. 0 if none. */
static inline unsigned long stp_module_section(const struct module *module, const char *name)
{
#ifdef CONFIG_SYSFS
	/* The type is private, and starts with its group. */
	const struct attribute_group *group = (const void *)module->sect_attrs;

	for (unsigned int i = 0; group && group->bin_attrs[i]; i++) {
		const struct bin_attribute *file = group->bin_attrs[i];
		/* Before Linux 6.14 the address follows the file. */
		unsigned long address = file->private ? (unsigned long)file->private
						      : *(const unsigned long *)(file + 1);

		if (!strcmp(file->attr.name, name) && within_module(address, module))
			return address;
	}
#endif
	return 0;
}

#endif
