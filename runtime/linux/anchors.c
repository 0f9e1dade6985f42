// SPDX-License-Identifier: GPL-2.0
/* Run-time addresses in the kernel and its modules, and checks that each is the expected build. */
#include <linux/kasan.h>
#include <linux/module.h>
#include <linux/rculist.h>

#include "abi/services.h"
#include "compat/library.h"
#include "compat/module_memory.h"
#include "core/native.h"
#include "frame.h"
#include "messages.h"

#define LONGEST_BUILD_ID 64

/* In the order of stp_script.anchors. */
static unsigned long *values;

unsigned long stp_anchor_value(const struct stp_anchor *anchor)
{
	return READ_ONCE(values[anchor - stp_script.anchors]);
}

stp_s64 stp_anchor_address(struct stp_context *c, const struct stp_anchor *anchor)
{
	unsigned long value;

	if (anchor->kind == STP_ANCHOR_PROGRAM)
		return stp_program_bias(c, anchor);
	value = stp_anchor_value(anchor);
	if (unlikely(!value))
		stp_fail(c, "module %s is not %s", anchor->image,
			 anchor->is_in_init ? "running its init function" : "loaded");
	return value;
}

static bool kernel_has_build_id(const struct stp_anchor *anchor)
{
	size_t length = strlen(anchor->build_id) / 2;
	u8 expected[LONGEST_BUILD_ID], found[LONGEST_BUILD_ID];

	return length <= sizeof(expected) && !hex2bin(expected, anchor->build_id, length) &&
	       stp_platform_load(STP_KERNEL_SPACE, found,
				 stp_settings.kernel_text + anchor->build_id_offset, length) &&
	       !memcmp(expected, found, length);
}

static int check_kernel(const struct stp_anchor *anchor)
{
	if (!stp_settings.kernel_text) {
		stp_report_error("staprun could not tell where the kernel is loaded; "
				 "set the sysctl kernel.kptr_restrict below 2");
		return -EFAULT;
	}
	if (stp_script.skip_build_id_check || !anchor->build_id || !anchor->build_id[0] ||
	    kernel_has_build_id(anchor))
		return 0;
	stp_report_error("build ID mismatch: the script was translated for the kernel with build "
			 "ID %s, which is not the one running; translate it again for this kernel",
			 anchor->build_id);
	return -ENOEXEC;
}

int stp_anchors_create(void)
{
	values = stp_allocate_table(stp_script.anchor_count, sizeof(*values));
	if (!values)
		return -ENOMEM;
	for (u32 i = 0; i < stp_script.anchor_count; i++) {
		int error;

		if (stp_script.anchors[i].kind != STP_ANCHOR_KERNEL)
			continue;
		error = check_kernel(&stp_script.anchors[i]);
		if (error)
			return error;
		values[i] = stp_settings.kernel_text;
	}
	return 0;
}

void stp_anchors_destroy(void)
{
	stp_platform_free(values);
}

static const Elf_Sym *find_symbol_named(const struct mod_kallsyms *table, const char *name)
{
	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];

		if (symbol->st_shndx != SHN_UNDEF && !strcmp(table->strtab + symbol->st_name, name))
			return symbol;
	}
	return NULL;
}

static u64 layout_checksum(const struct mod_kallsyms *table, const Elf_Sym *origin)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		int type = ELF_ST_TYPE(symbol->st_info);

		if (symbol->st_shndx == origin->st_shndx && table->strtab[symbol->st_name] &&
		    (type == STT_FUNC || type == STT_OBJECT))
			sum += (symbol->st_value - origin->st_value) * 31 + symbol->st_size;
	}
	return sum;
}

/* The kernel keeps no pointer to a module's notes until it is live, nor in every configuration. */
static bool module_has_build_id(const struct stp_anchor *anchor, const struct module *module)
{
	size_t length = strlen(anchor->build_id) / 2, size;
	const u8 *constants = stp_module_constants(module, &size);
	u8 expected[LONGEST_BUILD_ID];
	bool is_found = false;

	if (!length || length > sizeof(expected) || hex2bin(expected, anchor->build_id, length))
		return true;
	/* The search crosses the red zones between the constants. */
	kasan_disable_current();
	for (size_t at = 0; at + length <= size && !is_found; at += sizeof(u32))
		is_found =
			constants[at] == expected[0] && !memcmp(constants + at, expected, length);
	kasan_enable_current();
	return is_found;
}

static unsigned long locate_by_section(const struct stp_anchor *anchor, struct module *module)
{
	unsigned long start;

	if (STP_KEEPS_DATA_SYMBOLS || !anchor->data_section)
		return 0;
	start = stp_module_section(module, anchor->data_section);
	return start ? start + anchor->offset_in_section : 0;
}

/* 0 if the build is another. */
static unsigned long locate(const struct stp_anchor *anchor, struct module *module)
{
	const struct mod_kallsyms *table;
	const Elf_Sym *symbol;
	unsigned long value = 0;
	bool has_same_layout = true;

	/* The table is replaced, and the old one freed, when the module's init returns. */
	preempt_disable();
	table = rcu_dereference_sched(module->kallsyms);
	symbol = find_symbol_named(table, anchor->symbol);
	if (symbol) {
		value = symbol->st_value;
		has_same_layout = layout_checksum(table, symbol) == anchor->layout_checksum;
	}
	preempt_enable();
	if (!symbol)
		value = locate_by_section(anchor, module);
	if (value && (stp_script.skip_build_id_check ||
		      (has_same_layout && module_has_build_id(anchor, module))))
		return value;
	stp_report_error("the loaded module %s is not the build that the script was "
			 "translated for; reload it, or translate the script again",
			 anchor->image);
	return 0;
}

static bool is_in_module(const struct stp_anchor *anchor, const struct module *module)
{
	return anchor->kind == STP_ANCHOR_MODULE && !strcmp(anchor->image, module->name);
}

bool stp_anchors_add_module(struct module *module)
{
	bool changed = false;

	for (u32 i = 0; i < stp_script.anchor_count && !stp_session.has_failed; i++) {
		const struct stp_anchor *anchor = &stp_script.anchors[i];
		unsigned long before = values[i];

		if (!is_in_module(anchor, module))
			continue;
		if (anchor->is_in_init && module->state != MODULE_STATE_COMING)
			WRITE_ONCE(values[i], 0);
		else if (!before)
			WRITE_ONCE(values[i], locate(anchor, module));
		changed |= values[i] != before;
	}
	return changed;
}

bool stp_anchors_remove_module(struct module *module)
{
	bool changed = false;

	for (u32 i = 0; i < stp_script.anchor_count; i++) {
		if (!values[i] || !is_in_module(&stp_script.anchors[i], module))
			continue;
		WRITE_ONCE(values[i], 0);
		changed = true;
	}
	return changed;
}

/* A live module points to itself. Around the list's head lies other data. */
static bool is_list_head(const struct module *module)
{
	return READ_ONCE_NOCHECK(module->mkobj.mod) != module;
}

/*
 * The list's head is not exported, but this module is on the list. A live module stays until the
 * notifier has heard of its going, and the caller's lock holds the notifier back.
 */
int stp_anchors_find_loaded_modules(void)
{
	struct module *module;

	rcu_read_lock();
	list_for_each_entry_rcu(module, &THIS_MODULE->list, list) {
		if (!is_list_head(module) && READ_ONCE(module->state) == MODULE_STATE_LIVE)
			stp_anchors_add_module(module);
	}
	rcu_read_unlock();
	return stp_session.has_failed ? -ENOEXEC : 0;
}
