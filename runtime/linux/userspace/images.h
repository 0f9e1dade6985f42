/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries that the script has met, and the tables that staprun sent for them. */
#ifndef STP_LINUX_IMAGES_H
#define STP_LINUX_IMAGES_H

#include <linux/fs.h>

#include "stacks/tables.h"

/* Lasts until unload, and holds its file open until then, so that the inode stays its own. */
struct stp_image {
	struct inode *inode;
	struct file *file;
	const struct stp_image_tables *tables;
	unsigned long asked_at; /* In jiffies. */
	bool is_settled;	/* staprun has sent its tables, or cannot. */
};

/* These two may sleep. */
int stp_images_create(void);
void stp_images_destroy(void);

/* The rest are safe anywhere. */

/* Whether staprun sends tables. It shows that by sending the vDSO's before the script starts. */
bool stp_images_are_served(void);
/* Asks staprun for the tables of a new one. NULL if there are too many images. */
struct stp_image *stp_image_of(struct file *mapped);
struct stp_image *stp_vdso_image(void);
/* Whether its tables are on their way, and not overdue. */
bool stp_image_is_awaited(const struct stp_image *image);

/* The path or, until the tables come, the file's name. */
const char *stp_image_name(const struct stp_image *image);
/* NULL until they come. */
const struct stp_image_tables *stp_tables_of(const struct stp_image *image);

#endif
