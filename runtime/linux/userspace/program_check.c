// SPDX-License-Identifier: GPL-2.0
#include <linux/crc32.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../compat/library.h"
#include "fingerprint.h"
#include "program_check.h"

#define LONGEST_BUILD_ID 64
#define PIECE_BYTES SZ_64K
#define LONGEST_CLOCK_TICK (HZ / 10)

static bool has_build_id(struct file *file, const struct stp_anchor *anchor)
{
	u8 expected[LONGEST_BUILD_ID], found[LONGEST_BUILD_ID];
	ssize_t length = strlen(anchor->build_id) / 2;
	loff_t offset = anchor->build_id_offset;

	if (!length || stp_script.skip_build_id_check)
		return true;
	return length <= LONGEST_BUILD_ID && !hex2bin(expected, anchor->build_id, length) &&
	       kernel_read(file, found, length, &offset) == length &&
	       !memcmp(expected, found, length);
}

static int check_part(struct file *file, const struct stp_file_part *part, u8 *buffer)
{
	loff_t offset = part->offset, end = part->offset + part->bytes;
	u32 crc = ~0;

	while (offset < end) {
		size_t wanted = min_t(loff_t, end - offset, PIECE_BYTES);
		ssize_t count = kernel_read(file, buffer, wanted, &offset);

		if (count <= 0)
			return count ?: -EILSEQ;
		if (stp_attach_is_interrupted())
			return -EINTR;
		crc = crc32_le(crc, buffer, count);
	}
	return ~crc == part->crc ? 0 : -EILSEQ;
}

static int check_contents(struct file *file, const struct stp_anchor *anchor)
{
	u8 *buffer = kvmalloc(PIECE_BYTES, GFP_KERNEL);
	int error = buffer ? 0 : -ENOMEM;

	for (u32 i = 0; i < anchor->part_count && !error; i++)
		error = check_part(file, &anchor->parts[i], buffer);
	kvfree(buffer);
	return error;
}

/* A write in the same tick of the clock as the one before leaves a file's times as they were. */
static void wait_for_next_tick(struct inode *inode)
{
	struct timespec64 changed = inode_get_ctime(inode);

	for (int waited = 0; waited < LONGEST_CLOCK_TICK; waited++) {
		struct timespec64 now = current_time(inode);

		if (!timespec64_equal(&now, &changed))
			return;
		schedule_timeout_uninterruptible(1);
	}
}

int stp_check_program(struct file *file, const struct stp_anchor *anchor, u64 *fingerprint)
{
	struct inode *inode = stp_real_inode(file);

	*fingerprint = stp_fingerprint(inode);
	wait_for_next_tick(inode);
	/* A write that is under way set the times before it began, and holds this lock. */
	inode_lock_shared(inode);
	inode_unlock_shared(inode);
	return has_build_id(file, anchor) ? check_contents(file, anchor) : -ESTALE;
}
