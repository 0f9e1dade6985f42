// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/stringhash.h>

#include "abi/line_tables.h"
#include "core/session.h"
#include "frame.h"
#include "source_lines.h"

#define WARNING_SLOTS 1024

static u64 read_number(const char **at)
{
	u64 number = 0;

	for (u64 weight = 1;; weight *= STP_LINE_DIGIT_BASE) {
		unsigned int digit = *(*at)++ - STP_LINE_DIGIT_ZERO;

		number += digit % STP_LINE_DIGIT_BASE * weight;
		if (digit < STP_LINE_DIGIT_BASE)
			return number;
	}
}

static struct stp_source_line line_at(const struct stp_line_table *table, u64 wanted)
{
	const u32 *block = &table->blocks[wanted / STP_LINE_BLOCK_BYTES];
	const char *at = table->rows + block[0];
	u64 place = 0, file = 0, line = 0;

	while (at < table->rows + block[1]) {
		u64 step = read_number(&at);

		place += step / 2;
		if (place > wanted % STP_LINE_BLOCK_BYTES)
			break;
		if (step % 2)
			file = read_number(&at);
		step = read_number(&at);
		line += step % 2 ? -(step / 2) : step / 2;
	}
	return (struct stp_source_line){ table->files[file], line };
}

bool stp_find_source_line(unsigned long address, struct stp_source_line *found)
{
	for (u32 i = 0; i < stp_script.line_table_count; i++) {
		const struct stp_line_table *table = &stp_script.line_tables[i];
		unsigned long origin = stp_anchor_value(table->anchor);
		u64 place = address - origin - table->offset;

		if (!origin || place / STP_LINE_BLOCK_BYTES >= table->block_count)
			continue;
		/* A table's last block may reach into the code of the next. */
		*found = line_at(table, place);
		if (found->line)
			return true;
	}
	return false;
}

void stp_check_lines_of_module(const char *name)
{
	static DECLARE_BITMAP(has_warned, WARNING_SLOTS);

	if (!stp_script.line_table_count || !strcmp(name, "kernel") ||
	    !strcmp(name, THIS_MODULE->name))
		return;
	for (u32 i = 0; i < stp_script.line_table_count; i++)
		if (!strcmp(name, stp_script.line_tables[i].anchor->image))
			return;
	if (!test_and_set_bit(full_name_hash(NULL, name, strlen(name)) % WARNING_SLOTS, has_warned))
		stp_report_warning("the script has no source lines for module %s: "
				   "they need its DWARF, and the option -d %s",
				   name, name);
}
