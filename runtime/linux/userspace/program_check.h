/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a file is the program or library that an anchor was made from. */
#ifndef STP_LINUX_PROGRAM_CHECK_H
#define STP_LINUX_PROGRAM_CHECK_H

#include <linux/fs.h>

#include "../family.h"

/*
 * May sleep. Returns 0, -ESTALE for another build ID, -EILSEQ for other contents, or the error of a
 * read. The answer holds for as long as the file has the stp_fingerprint() that this stores.
 */
int stp_check_program(struct file *file, const struct stp_anchor *anchor, u64 *fingerprint);

#endif
