// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../compat/tasks.h"
#include "../compat/timers.h"
#include "../family.h"
#include "abi/python_layouts.h"
#include "abi/stack_records.h"
#include "fingerprint.h"
#include "image_requests.h"
#include "userspace.h"

/* A server that takes longer over one file is stuck, perhaps on that file's file system. */
#define LONGEST_JOB (10 * HZ)

static struct pid __rcu *server;
static DECLARE_WAIT_QUEUE_HEAD(server_queue);
/* The fingerprint of the image that staprun is working on, or 0. */
static u64 handed_out;
static unsigned long handed_out_at;
static bool are_wanted, staprun_is_told, holds_files;

struct stp_image *stp_image_of(struct file *mapped)
{
	struct stp_image *image = stp_add_image(file_inode(mapped), mapped->f_path.dentry);

	if (!image)
		return stp_lost_image();
	if (current->tgid == stp_session.target && !image->is_preferred)
		WRITE_ONCE(image->is_preferred, true);
	if (READ_ONCE(image->is_settled) || READ_ONCE(image->is_asked_for) ||
	    !stp_images_are_served() || xchg(&image->is_asked_for, true))
		return image;
	/* Pairs with hold_lightly(), and as a full barrier with tidy() and hand_out(). */
	xchg(&image->mapped_file, get_file(mapped));
	WRITE_ONCE(holds_files, true);
	WRITE_ONCE(are_wanted, true);
	return image;
}

struct stp_image *stp_generated_image(unsigned long window_start)
{
	u64 process = stp_mix(stp_mix(0, current->tgid), current->group_leader->start_time);
	u64 fingerprint = stp_mix(stp_mix(process, current->self_exec_id), window_start);
	struct stp_image *image = stp_claim_image(fingerprint | STP_KEY_BIT, "jit");

	if (!image || READ_ONCE(image->is_settled))
		return image;
	image->window_start = window_start;
	image->generator = current->tgid;
	/* Pairs with stp_receive_take_generated_code(), and as a full barrier with hand_out(). */
	xchg(&image->awaits_taking, true);
	/* Nothing waits for its names, since there may never be any. */
	WRITE_ONCE(image->is_settled, true);
	WRITE_ONCE(are_wanted, true);
	return image;
}

/* The server */

static bool can_run(const struct task_struct *task)
{
	return task && !(task->flags & PF_EXITING) && !task_is_stopped_or_traced(task) &&
	       !(READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE) && !stp_is_frozen(task);
}

static bool server_can_run(void)
{
	bool result;

	rcu_read_lock();
	result = can_run(pid_task(rcu_dereference(server), PIDTYPE_PID));
	rcu_read_unlock();
	return result;
}

bool stp_image_server_is_well(void)
{
	/* Pairs with hand_out(), so that the time is not an earlier job's. */
	if (smp_load_acquire(&handed_out) &&
	    time_after(jiffies, READ_ONCE(handed_out_at) + LONGEST_JOB))
		return false;
	return server_can_run();
}

void stp_wake_image_server(void)
{
	if (!READ_ONCE(are_wanted))
		return;
	wake_up_interruptible(&server_queue);
	if (!server_can_run() && !xchg(&staprun_is_told, true))
		stp_platform_send(STP_IMAGES_WANTED, NULL, 0);
}

__poll_t stp_poll_wanted_images(struct file *control, poll_table *table)
{
	poll_wait(control, &server_queue, table);
	return READ_ONCE(are_wanted) ? EPOLLRDBAND : 0;
}

/* Held files */

/*
 * Exchanges the process's open file, with its locks and its right to write, for a bare path. Drops
 * that if it is of no use, or all that keeps a deleted file. Returns whether it is still held.
 */
static bool hold_lightly(struct stp_image *image)
{
	/* Pairs with stp_image_of(). */
	struct file *file = smp_load_acquire(&image->mapped_file);

	if (file) {
		image->path = *stp_user_path(file);
		path_get(&image->path);
		fput(xchg(&image->mapped_file, NULL));
	}
	if (!image->path.dentry)
		return false;
	if (!d_is_reg(image->path.dentry))
		WRITE_ONCE(image->is_settled, true);
	if (!image->is_settled && !stp_is_abandoned(image->path.dentry))
		return true;
	stp_release_image_file(image);
	/* Pairs with the exchange in stp_image_of(), which may then store another file. */
	smp_store_release(&image->is_asked_for, false);
	return false;
}

static void tidy(struct work_struct *work)
{
	mutex_lock(&stp_images_lock);
	/* Pairs with stp_image_of(): a file is either seen below, or raises the flag again. */
	smp_store_mb(holds_files, false);
	stp_for_each_image(image)
		if (hold_lightly(image))
			WRITE_ONCE(holds_files, true);
	stp_make_room_for_images();
	mutex_unlock(&stp_images_lock);
}

static DECLARE_WORK(tidy_work, tidy);

void stp_userspace_tick(void)
{
	stp_wake_image_server();
	if (READ_ONCE(holds_files) || stp_images_are_crowded())
		queue_work(system_dfl_wq, &tidy_work);
}

void stp_image_requests_stop(void)
{
	cancel_work_sync(&tidy_work);
}

void stp_image_requests_release(void)
{
	put_pid(rcu_dereference_protected(server, true));
}

/* Messages */

/* NULL if there is none, or it has been forgotten since. */
static struct stp_image *take_back(void)
{
	u64 fingerprint = xchg(&handed_out, 0);

	return fingerprint ? stp_find_image(fingerprint) : NULL;
}

int stp_receive_serve_images(const void *payload, size_t length)
{
	struct stp_image *unfinished;
	struct pid *earlier;

	mutex_lock(&stp_images_lock);
	earlier = rcu_replace_pointer(server, get_task_pid(current, PIDTYPE_PID), true);
	unfinished = take_back();
	if (unfinished)
		WRITE_ONCE(unfinished->is_asked_for, false);
	mutex_unlock(&stp_images_lock);
	if (earlier)
		synchronize_rcu();
	put_pid(earlier);
	return 0;
}

/* Gives up the path of the next image that is wanted. False if there is none. */
static bool hand_out(struct path *path)
{
	/* It goes round, so that a stream of new files starves none. */
	static unsigned int slot;
	/* Its exchange puts any tables before `is_settled`, for remember_all_code(). */
	struct stp_image *finished = take_back();

	if (finished)
		WRITE_ONCE(finished->is_settled, true);
	WRITE_ONCE(staprun_is_told, false);
	/* Pairs with those who raise it: an image is either seen below, or raises it again. */
	smp_store_mb(are_wanted, false);
	for (int tries = 0; tries < STP_IMAGE_SLOTS; tries++) {
		struct stp_image *image = &stp_images[slot++ % STP_IMAGE_SLOTS];

		if (!hold_lightly(image))
			continue;
		*path = image->path;
		image->path = (struct path){};
		WRITE_ONCE(handed_out_at, jiffies);
		/* Pairs with stp_image_server_is_well(). */
		smp_store_release(&handed_out, image->fingerprint);
		return true;
	}
	return false;
}

static int open_for_staprun(const struct path *path, int __user *result)
{
	struct file *file = dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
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
	int error = -ENOENT;

	while (error && stp_images_are_served()) {
		struct path path;
		bool is_found;

		mutex_lock(&stp_images_lock);
		is_found = hand_out(&path);
		mutex_unlock(&stp_images_lock);
		if (!is_found)
			return -ENOENT;
		/* A file system may take any time over this, so no lock is held. */
		error = open_for_staprun(&path, u64_to_user_ptr(message->descriptor_address));
		path_put(&path);
	}
	return error;
}

int stp_receive_identify_image(const void *payload, size_t length)
{
	const struct stp_identify_image_message *message = payload;
	struct file *file = fget(message->descriptor);
	u64 key;

	if (!file)
		return -EBADF;
	key = stp_loose_fingerprint(stp_real_inode(file));
	fput(file);
	return put_user(key, (u64 __user *)u64_to_user_ptr(message->key_address));
}

static struct stp_image *image_of_descriptor(int descriptor)
{
	struct stp_image *image;
	struct file *file;

	if (descriptor == STP_VDSO_DESCRIPTOR)
		return stp_vdso_image();
	file = fget(descriptor);
	if (!file)
		return ERR_PTR(-EBADF);
	image = ERR_PTR(-EBADF);
	if (d_is_reg(file->f_path.dentry)) {
		const struct inode *inode = stp_real_inode(file);

		rcu_read_lock();
		image = stp_add_image(inode, file->f_path.dentry) ?: ERR_PTR(-ENOSPC);
		rcu_read_unlock();
	}
	fput(file);
	return image;
}

static int store_tables(struct stp_image *image, const void *payload, size_t length)
{
	const struct stp_image_tables *tables;

	if (IS_ERR(image))
		return PTR_ERR(image);
	tables = stp_tables_create(payload, length);
	if (!tables)
		return -ENOMEM;
	if (stp_session.phase == STP_PHASE_STARTING)
		image->is_preferred = true;
	stp_set_image_tables(image, tables, length);
	return 0;
}

int stp_receive_image_tables(const void *payload, size_t length)
{
	const struct stp_tables_message *counts = payload;
	int error;

	if (!stp_tables_are_whole(payload, length))
		return -EINVAL;
	mutex_lock(&stp_images_lock);
	error = stp_images_create()
			?: store_tables(image_of_descriptor(counts->descriptor), payload, length);
	mutex_unlock(&stp_images_lock);
	return error;
}

int stp_receive_interpreter(const void *payload, size_t length)
{
	const struct stp_interpreter_message *message = payload;
	struct stp_image *image;

	mutex_lock(&stp_images_lock);
	image = stp_images_create() ? ERR_PTR(-ENOMEM) : image_of_descriptor(message->descriptor);
	if (!IS_ERR(image)) {
		image->python_runtime = message->runtime;
		/* Pairs with runtime_beside() in python.c. */
		smp_store_release(&image->python, stp_python_layout_of(message->version));
	}
	mutex_unlock(&stp_images_lock);
	return PTR_ERR_OR_ZERO(image);
}

int stp_receive_take_generated_code(const void *payload, size_t length)
{
	struct stp_generated_code code = {};

	if (!stp_images_are_served())
		return -ENOENT;
	mutex_lock(&stp_images_lock);
	stp_for_each_image(image) {
		/* Pairs with stp_generated_image(). */
		if (!smp_load_acquire(&image->awaits_taking))
			continue;
		WRITE_ONCE(image->awaits_taking, false);
		code = (struct stp_generated_code){ image->fingerprint, image->window_start,
						    image->generator };
		break;
	}
	mutex_unlock(&stp_images_lock);
	if (!code.key)
		return -ENOENT;
	return copy_to_user(u64_to_user_ptr(*(const u64 *)payload), &code, sizeof(code)) ? -EFAULT
											 : 0;
}

int stp_receive_generated_tables(const void *payload, size_t length)
{
	const u64 *key = payload;
	int error;

	if (!stp_images_are_served() || !stp_tables_are_whole(key + 1, length - sizeof(*key)))
		return -EINVAL;
	mutex_lock(&stp_images_lock);
	error = store_tables(stp_find_image(*key) ?: ERR_PTR(-ENOENT), key + 1,
			     length - sizeof(*key));
	mutex_unlock(&stp_images_lock);
	return error;
}
