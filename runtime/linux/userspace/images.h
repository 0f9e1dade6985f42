/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries that the script has met, and the tables that staprun sent for them. */
#ifndef STP_LINUX_IMAGES_H
#define STP_LINUX_IMAGES_H

#include <linux/fs.h>
#include <linux/mutex.h>

#include "stacks/tables.h"

#define STP_IMAGE_SLOTS 4096

/*
 * A pointer to one, or to its tables, is good for a handler's run or under RCU. After that the slot
 * may be another file's.
 */
struct stp_image {
	u64 fingerprint; /* 0 in a free slot. */
	const struct stp_image_tables *tables;
	size_t table_bytes;
	unsigned long seen_at; /* In jiffies. */

	/* How staprun is to reach it: as a handler can hold it, and from the next tick on. */
	struct file *mapped_file;
	struct path path;
	bool is_asked_for;
	bool is_settled; /* staprun has sent its tables, or cannot. */

	/* Of generated code. The process is 0 for a file. */
	pid_t generator;
	bool awaits_taking;
	unsigned long window_start;

	/* Of a file that holds Python. See struct stp_interpreter_message. */
	const struct stp_python_layout *python;
	long python_runtime;

	bool is_preferred; /* The target's, or sent ahead of need. Those are forgotten last. */
	char name[61];
};

/* NULL until stp_images_create(). */
extern struct stp_image *stp_images;
/* Guards all but what a handler does: claiming a slot and asking for its tables. */
extern struct mutex stp_images_lock;

#define stp_for_each_image(image)                                                                  \
	for (struct stp_image *image = stp_images; image < stp_images + STP_IMAGE_SLOTS; image++)

/* These may sleep. */
int stp_images_create(void);
void stp_images_destroy(void);
/* These three need the lock, and the last two that no begin or end probe is running. */
void stp_release_image_file(struct stp_image *image);
void stp_set_image_tables(struct stp_image *image, const struct stp_image_tables *tables,
			  size_t bytes);
/* Forgets the images that were seen longest ago, where slots or memory are running out. */
void stp_make_room_for_images(void);

/* The rest are safe anywhere. */

bool stp_images_are_crowded(void);
/* Changes whenever an image is forgotten. */
unsigned long stp_images_epoch(void);
/* Whether staprun sends tables. It shows that by sending the vDSO's before the script starts. */
bool stp_images_are_served(void);

/* NULL if there is no room. */
struct stp_image *stp_add_image(const struct inode *inode, const struct dentry *dentry);
/* The same, for any fingerprint. */
struct stp_image *stp_claim_image(u64 fingerprint, const char *name);
/* NULL if it has been forgotten. */
struct stp_image *stp_find_image(u64 fingerprint);
struct stp_image *stp_vdso_image(void);
/* Stands in where those give NULL, and counts the loss. */
struct stp_image *stp_lost_image(void);

/* As abi/stack_records.h has it; 0 for the one that stands in for lost ones. */
u64 stp_image_key(const struct stp_image *image);
/* The path or, until the tables come, the file's name. */
const char *stp_image_name(const struct stp_image *image);
/* NULL until they come. */
const struct stp_image_tables *stp_tables_of(const struct stp_image *image);

#endif
