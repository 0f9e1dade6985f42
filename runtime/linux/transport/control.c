// SPDX-License-Identifier: GPL-2.0
/*
 * The control file, and the queue of messages to staprun. A sender claims room with one
 * compare-and-exchange and then marks its entry complete, so it takes no lock and waits for nobody.
 */
#include <linux/poll.h>
#include <linux/proc_fs.h>

#include "../hit.h"
#include "abi/records.h"
#include "transport.h"

#define QUEUE_BYTES (256 * 1024)
/* Room that a flood of warnings leaves for errors, and a flood of errors for the handshake. */
#define ERROR_RESERVE (16 * 1024)
#define HANDSHAKE_RESERVE 256

/* The payload follows. Entries are aligned to this size, so it never wraps. */
struct entry {
	u32 message_bytes; /* Type and payload; 0 until the entry is complete. */
	u32 type;
};

static const struct stp_control_hooks *hooks;
static char *queue;
static u64 claimed, consumed;
static bool reserve_is_open;

static DEFINE_MUTEX(reading);
static DECLARE_WAIT_QUEUE_HEAD(readers);
static unsigned long is_open;

static struct entry *entry_at(u64 position)
{
	return (struct entry *)(queue + position % QUEUE_BYTES);
}

static size_t entry_bytes(size_t payload_bytes)
{
	return ALIGN(sizeof(struct entry) + payload_bytes, sizeof(struct entry));
}

static size_t room_to_leave(enum stp_message_type type, const char *payload, u32 length)
{
	const size_t prefix = strlen(STP_ERROR_PREFIX);

	if (type != STP_OOB_DATA && type != STP_SYSTEM &&
	    length <= sizeof(struct stp_records_start_message))
		return 0;
	if (reserve_is_open || (type == STP_OOB_DATA && length >= prefix &&
				!memcmp(payload, STP_ERROR_PREFIX, prefix)))
		return HANDSHAKE_RESERVE;
	return ERROR_RESERVE;
}

void stp_platform_send(enum stp_message_type type, const char *payload, stp_u32 length)
{
	size_t limit = QUEUE_BYTES - room_to_leave(type, payload, length);
	u64 position, end;

	length = min_t(u32, length, STP_MAX_PAYLOAD);
	for (;;) {
		/* Pairs with take_message(). It also keeps `position` from being behind. */
		u64 start = smp_load_acquire(&consumed);

		position = READ_ONCE(claimed);
		end = position + entry_bytes(length);
		if (end - start > limit) {
			stp_count_loss(STP_LOSS_MESSAGE, NULL, 1);
			return;
		}
		if (cmpxchg(&claimed, position, end) == position)
			break;
	}
	if (length)
		stp_copy_into_ring(queue, QUEUE_BYTES, position + sizeof(struct entry), payload,
				   length);
	entry_at(position)->type = type;
	/* Pairs with next_message_bytes(). */
	smp_store_release(&entry_at(position)->message_bytes, sizeof(u32) + length);
}

void stp_control_open_reserve(void)
{
	reserve_is_open = true;
}

/* 0 if there is none. Pairs with stp_platform_send(). */
static size_t next_message_bytes(void)
{
	return smp_load_acquire(&entry_at(READ_ONCE(consumed))->message_bytes);
}

void stp_control_wake_reader(void)
{
	if (next_message_bytes())
		wake_up_interruptible(&readers);
}

/* -EAGAIN if there is none. */
static ssize_t take_message(char __user *buffer, size_t capacity)
{
	size_t bytes = next_message_bytes();
	size_t offset = (consumed + offsetof(struct entry, type)) % QUEUE_BYTES;
	size_t before_end = min(bytes, QUEUE_BYTES - offset);
	u64 end;

	if (!bytes)
		return -EAGAIN;
	if (bytes > capacity)
		return -EINVAL;
	if (copy_to_user(buffer, queue + offset, before_end) ||
	    copy_to_user(buffer + before_end, queue, bytes - before_end))
		return -EFAULT;
	/* A later entry may start anywhere in this one, and must not look complete. */
	end = consumed + entry_bytes(bytes - sizeof(u32));
	for (u64 position = consumed; position < end; position += sizeof(struct entry))
		WRITE_ONCE(entry_at(position)->message_bytes, 0);
	/* Pairs with stp_platform_send(): the copy and the zeros precede the room's reuse. */
	smp_store_release(&consumed, end);
	return bytes;
}

static ssize_t read_control(struct file *file, char __user *buffer, size_t capacity, loff_t *offset)
{
	for (;;) {
		ssize_t result;

		mutex_lock(&reading);
		result = take_message(buffer, capacity);
		mutex_unlock(&reading);
		if (result != -EAGAIN || file->f_flags & O_NONBLOCK)
			return result;
		if (wait_event_interruptible(readers, next_message_bytes()))
			return -ERESTARTSYS;
	}
}

static ssize_t write_control(struct file *file, const char __user *buffer, size_t length,
			     loff_t *offset)
{
	u32 type;
	int error;

	if (length < sizeof(type))
		return -EINVAL;
	if (copy_from_user(&type, buffer, sizeof(type)))
		return -EFAULT;
	error = hooks->receive(type, buffer + sizeof(type), length - sizeof(type));
	return error ?: (ssize_t)length;
}

/* By EPOLLPRI, SystemTap's staprun learns that it can use select() on this file. */
static __poll_t poll_control(struct file *file, poll_table *table)
{
	poll_wait(file, &readers, table);
	return EPOLLPRI | EPOLLOUT | EPOLLWRNORM | hooks->poll(file, table) |
	       (next_message_bytes() ? EPOLLIN | EPOLLRDNORM : 0);
}

static int open_control(struct inode *inode, struct file *file)
{
	return stp_claim_file(&is_open) ?: stream_open(inode, file);
}

static int release_control(struct inode *inode, struct file *file)
{
	stp_release_file(&is_open);
	return 0;
}

static const struct proc_ops control_operations = {
	.proc_open = open_control,
	.proc_read = read_control,
	.proc_write = write_control,
	.proc_poll = poll_control,
	.proc_release = release_control,
};

int stp_control_create(const struct stp_control_hooks *given)
{
	hooks = given;
	queue = stp_platform_allocate(QUEUE_BYTES);
	if (!queue)
		return -ENOMEM;
	memset(queue, 0, QUEUE_BYTES);
	return proc_create(".cmd", 0600, stp_folder, &control_operations) ? 0 : -ENOMEM;
}

void stp_control_destroy(void)
{
	stp_platform_free(queue);
}
