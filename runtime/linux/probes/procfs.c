// SPDX-License-Identifier: GPL-2.0
/* Files of the script's own, in its folder in /proc/systemtap. */
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "../compat/files.h"
#include "../family.h"
#include "../transport/transport.h"
#include "core/native.h"
#include "long_read.h"
#include "procfs_value.h"

/* A file, or a folder on the way to one. Its path is the start of some site's. */
struct file_node {
	const char *path;
	size_t path_length;
	bool is_folder;
	struct file_node *parent;
	struct proc_dir_entry *entry;
	struct list_head link;

	/* Of a file. */
	umode_t mode;
	u32 capacity;
	bool is_readable, is_writable, is_unbounded;
};

/* What a reader sees: the handlers run when it reads from the start. */
struct snapshot {
	struct mutex lock;
	struct stp_text text;
	char room[]; /* For the text, unless the file is unbounded. */
};

/* Newest first, so a folder comes after what it holds. */
static LIST_HEAD(nodes);

/* Reads and writes */

static int run_handler(const struct stp_site *site, struct stp_text *text)
{
	struct stp_hit hit;

	if (!stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_PROCFS, NULL))
		return -EAGAIN;
	hit.c->state.procfs =
		(struct stp_procfs_state){ text->bytes, text->length, text->capacity };
	stp_hit_run(&hit, site->handler);
	text->length = hit.c->state.procfs.length;
	stp_hit_end(&hit);
	return 0;
}

/* Runs the file's read or write probes in order. */
static int run_handlers(const struct file_node *file, bool is_write, struct stp_text *text)
{
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_PROCFS) {
		int error;

		if (site->procfs.is_write != is_write || strcmp(site->procfs.path, file->path))
			continue;
		error = file->is_unbounded && !is_write ? stp_run_long_read(site, text)
							: run_handler(site, text);
		if (error)
			return error;
	}
	return 0;
}

static ssize_t read_file(struct file *file, char __user *buffer, size_t capacity, loff_t *position)
{
	struct snapshot *snapshot = file->private_data;
	struct stp_text *text = &snapshot->text;
	ssize_t result = 0;

	if (mutex_lock_killable(&snapshot->lock))
		return -EINTR;
	if (*position == 0) {
		text->length = 0;
		result = run_handlers(pde_data(file_inode(file)), false, text);
	}
	if (result)
		text->length = 0;
	else
		result = simple_read_from_buffer(buffer, capacity, position, text->bytes,
						 text->length);
	mutex_unlock(&snapshot->lock);
	return result;
}

/* It takes as much as a string holds. The C library and most programs then write the rest. */
static ssize_t write_file(struct file *file, const char __user *buffer, size_t length,
			  loff_t *position)
{
	struct stp_text text;
	int error;

	length = min_t(size_t, length, stp_script.limits.string_length);
	text = (struct stp_text){ vmemdup_user(buffer, length), length, length };
	if (IS_ERR(text.bytes))
		return PTR_ERR(text.bytes);
	error = length ? run_handlers(pde_data(file_inode(file)), true, &text) : 0;
	kvfree(text.bytes);
	return error ?: (ssize_t)length;
}

static int open_file(struct inode *inode, struct file *file)
{
	const struct file_node *node = pde_data(inode);
	u32 room = node->is_unbounded ? 0 : node->capacity;
	struct snapshot *snapshot;

	if ((file->f_mode & FMODE_READ && !node->is_readable) ||
	    (file->f_mode & FMODE_WRITE && !node->is_writable))
		return -EACCES;
	snapshot = stp_platform_allocate(struct_size(snapshot, room, room));
	if (!snapshot)
		return -ENOMEM;
	mutex_init(&snapshot->lock);
	snapshot->text = (struct stp_text){ room ? snapshot->room : NULL, 0, room };
	file->private_data = snapshot;
	return 0;
}

static int release_file(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot = file->private_data;

	if (snapshot->text.bytes != snapshot->room)
		vfree(snapshot->text.bytes);
	stp_platform_free(snapshot);
	return 0;
}

/* With no poll, nothing of the module's outlives the file's removal, so it need not pin it. */
static const struct proc_ops file_operations = {
	.proc_open = open_file,
	.proc_read = read_file,
	.proc_write = write_file,
	.proc_lseek = default_llseek,
	.proc_release = release_file,
};

/* The tree */

static struct file_node *find_or_add(const char *path, size_t length, struct file_node *parent)
{
	struct file_node *node;

	list_for_each_entry(node, &nodes, link)
		if (node->path_length == length && !memcmp(node->path, path, length))
			return node;
	node = stp_allocate_table(1, sizeof(*node));
	if (!node)
		return NULL;
	*node = (struct file_node){ path, length, .is_folder = path[length] == '/',
				    .parent = parent };
	list_add(&node->link, &nodes);
	return node;
}

static int add_site(const struct stp_site *site)
{
	const char *path = site->procfs.path, *end = path - 1;
	struct file_node *node = NULL;

	do {
		end = strchrnul(end + 1, '/');
		node = find_or_add(path, end - path, node);
		if (!node)
			return -ENOMEM;
		if (node->is_folder != (*end == '/'))
			return stp_refuse_site(site, -EEXIST,
					       "another procfs probe needs a folder where this one "
					       "needs a file, or the reverse");
	} while (*end);

	node->mode |= site->procfs.mode;
	node->is_writable |= site->procfs.is_write;
	node->is_readable |= !site->procfs.is_write;
	node->is_unbounded |= site->procfs.is_unbounded;
	if (!site->procfs.is_write)
		node->capacity = max_t(u32, node->capacity,
				       site->procfs.max_size ?: stp_script.limits.procfs_bytes);
	return 0;
}

/* The translator has checked the names. */
static int create_entry(struct file_node *node)
{
	struct proc_dir_entry *folder = node->parent ? node->parent->entry : stp_folder;
	size_t start = node->parent ? node->parent->path_length + 1 : 0;
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), "%.*s", (int)(node->path_length - start), node->path + start);
	if (node->is_folder)
		node->entry = proc_mkdir(name, folder);
	else
		node->entry = proc_create_data(name, S_IFREG | node->mode, folder, &file_operations,
					       node);
	if (node->entry)
		return 0;
	stp_report_error("cannot create the procfs file %s", node->path);
	return -ENOMEM;
}

static int attach_files(void)
{
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_PROCFS) {
		int error = add_site(site);

		if (error)
			return error;
	}
	return 0;
}

/* Only now, so that whoever finds a file can use it. */
static void create_files(void)
{
	struct file_node *node;

	list_for_each_entry_reverse(node, &nodes, link)
		if (create_entry(node))
			return;
}

/* Removal waits for reads and writes, and releases the files that are still open. */
static void detach_files(void)
{
	struct file_node *node, *next;

	list_for_each_entry_safe(node, next, &nodes, link) {
		proc_remove(node->entry);
		stp_platform_free(node);
	}
}

const struct stp_family_ops stp_procfs_family = {
	.attach = attach_files,
	.begun = create_files,
	.detach = detach_files,
};
