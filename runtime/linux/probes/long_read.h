/* SPDX-License-Identifier: GPL-2.0 */
/* Reads of a procfs file whose text has no set size. abi/long_reads.h has the rules. */
#ifndef STP_LINUX_PROBES_LONG_READ_H
#define STP_LINUX_PROBES_LONG_READ_H

#include "../family.h"

struct stp_text {
	char *bytes;
	u32 length, capacity;
};

/*
 * Runs the site's handler, which adds to `text`. Its bytes start as NULL, and are for vfree(). On
 * failure it returns a negative errno, and the text is not to be shown.
 */
int stp_run_long_read(const struct stp_site *site, struct stp_text *text);

#endif
