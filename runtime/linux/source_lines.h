/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up kernel addresses in the script's line tables. Safe anywhere. */
#ifndef STP_LINUX_SOURCE_LINES_H
#define STP_LINUX_SOURCE_LINES_H

#include <linux/types.h>

struct stp_source_line {
	const char *file;
	u32 line;
};

bool stp_find_source_line(unsigned long address, struct stp_source_line *found);
/* Tells the user, once, if the script has lines but none of this module's. */
void stp_check_lines_of_module(const char *name);

#endif
