// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/magic.h>
#include <linux/uaccess.h>

#include "images.h"
#include "programs.h"
#include "userspace.h"

#define IMAGE_BITS 12
#define IMAGE_SLOTS (1 << IMAGE_BITS)
#define LONGEST_SEARCH 64
#define PATIENCE (10 * HZ)

/* Open addressing. A slot is claimed by exchanging its inode, and is never given back. */
static struct stp_image *images;
static struct stp_image vdso = { .is_settled = true };
static struct stp_image *handed_out;
static unsigned long staprun_is_told;

int stp_images_create(void)
{
	if (!images)
		images = stp_allocate_table(IMAGE_SLOTS, sizeof(*images));
	return images ? 0 : -ENOMEM;
}

void stp_images_destroy(void)
{
	for (int i = 0; images && i < IMAGE_SLOTS; i++) {
		if (!images[i].file)
			continue;
		fput(images[i].file);
		stp_platform_free((void *)images[i].tables);
	}
	stp_platform_free((void *)vdso.tables);
	stp_platform_free(images);
}

bool stp_images_are_served(void)
{
	return vdso.tables;
}

struct stp_image *stp_vdso_image(void)
{
	return &vdso;
}

static struct stp_image *find_or_add(struct inode *inode, struct file *file, bool *is_new)
{
	u32 slot = hash_ptr(inode, IMAGE_BITS);

	for (int tries = 0; tries < LONGEST_SEARCH; tries++, slot = (slot + 1) % IMAGE_SLOTS) {
		struct stp_image *image = &images[slot];
		struct inode *owner =
			READ_ONCE(image->inode) ?: cmpxchg(&image->inode, NULL, inode);

		*is_new = !owner;
		if (*is_new) {
			image->asked_at = jiffies;
			smp_store_release(&image->file, get_file(file));
		}
		if (*is_new || owner == inode)
			return image;
	}
	return NULL;
}

struct stp_image *stp_image_of(struct file *mapped)
{
	bool is_new;
	struct stp_image *image = find_or_add(file_inode(mapped), mapped, &is_new);

	if (is_new && stp_images_are_served() && !test_and_set_bit(0, &staprun_is_told))
		stp_platform_send(STP_IMAGES_WANTED, NULL, 0);
	return image;
}

bool stp_image_is_awaited(const struct stp_image *image)
{
	return stp_images_are_served() && !READ_ONCE(image->is_settled) &&
	       (!smp_load_acquire(&image->file) ||
		time_before(jiffies, image->asked_at + PATIENCE));
}

/* Messages */

/* Where it exists, the mapping of a file on an overlay keeps the path that users know apart. */
extern struct path *stp_backing_user_path(struct file *file) asm("backing_file_user_path") __weak;

static const struct path *user_path_of(struct file *file)
{
#ifdef FMODE_BACKING
	if (file->f_mode & FMODE_BACKING && stp_backing_user_path)
		return stp_backing_user_path(file);
#endif
	return &file->f_path;
}

static int open_for_staprun(const struct stp_image *image, int __user *result)
{
	struct file *file =
		dentry_open(user_path_of(image->file), O_RDONLY | O_LARGEFILE, current_cred());
	int descriptor, error;

	if (IS_ERR(file))
		return PTR_ERR(file);
	descriptor = get_unused_fd_flags(O_CLOEXEC);
	error = descriptor < 0 ? descriptor : put_user(descriptor, result);
	if (!error) {
		fd_install(descriptor, file);
		return 0;
	}
	if (descriptor >= 0)
		put_unused_fd(descriptor);
	fput(file);
	return error;
}

int stp_receive_open_image(const void *payload, size_t length)
{
	const struct stp_open_image_message *message = payload;
	int __user *result = u64_to_user_ptr(message->descriptor_address);

	if (handed_out)
		WRITE_ONCE(handed_out->is_settled, true);
	test_and_clear_bit(0, &staprun_is_told);
	for (int i = 0; images && i < IMAGE_SLOTS; i++) {
		struct stp_image *image = &images[i];

		if (!smp_load_acquire(&image->file) || image->is_settled)
			continue;
		handed_out = image;
		if (S_ISREG(image->inode->i_mode) && !open_for_staprun(image, result))
			return 0;
		WRITE_ONCE(image->is_settled, true);
	}
	return -ENOENT;
}

static struct stp_image *image_of_descriptor(int descriptor)
{
	struct stp_image *image = NULL;
	const struct inode *inode;
	struct file *file;
	bool is_new;

	if (descriptor == STP_VDSO_DESCRIPTOR)
		return &vdso;
	file = fget(descriptor);
	if (!file)
		return NULL;
	/* One of the module's own files would keep it loaded for ever. */
	inode = file_inode(file);
	if (S_ISREG(inode->i_mode) && inode->i_sb->s_magic != PROC_SUPER_MAGIC)
		image = find_or_add(stp_real_inode(file), file, &is_new);
	fput(file);
	return image;
}

int stp_receive_image_tables(const void *payload, size_t length)
{
	const struct stp_tables_message *counts = payload;
	const struct stp_image_tables *tables;
	struct stp_image *image;

	if (!stp_tables_are_whole(payload, length))
		return -EINVAL;
	if (stp_images_create())
		return -ENOMEM;
	image = image_of_descriptor(counts->descriptor);
	if (!image)
		return -EBADF;
	if (image->tables)
		return -EEXIST;
	tables = stp_tables_create(payload, length);
	if (!tables)
		return -ENOMEM;
	smp_store_release(&image->tables, tables);
	WRITE_ONCE(image->is_settled, true);
	return 0;
}

/* Lookups */

const struct stp_image_tables *stp_tables_of(const struct stp_image *image)
{
	return smp_load_acquire(&image->tables);
}

const char *stp_image_name(const struct stp_image *image)
{
	const struct file *file = smp_load_acquire(&image->file);

	if (stp_tables_of(image))
		return stp_image_text(stp_tables_of(image), 0);
	/* A renamed file's old name is freed by RCU, which a handler holds off. */
	return file ? (const char *)READ_ONCE(file->f_path.dentry->d_name.name) : "vdso";
}
