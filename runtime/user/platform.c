// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "user.h"

#define BATCH_BYTES (4 * (size_t)STP_PRINT_BYTES)
#define LARGEST_STACK_USE ((rlim_t)64 << 20)

struct stp_context *stp_user_context;

static char batch[BATCH_BYTES];
static size_t batch_length;

void *stp_platform_allocate(stp_size bytes)
{
	void *memory = malloc(bytes);

	if (!memory || stp_memory_charge(malloc_usable_size(memory)))
		return memory;
	free(memory);
	return STP_NULL;
}

void stp_platform_free(void *memory)
{
	stp_memory_credit(malloc_usable_size(memory));
	free(memory);
}

/* The C library's count of free pages leaves out the cache, which is most of what could be had. */
stp_size stp_platform_free_memory(void)
{
	return (stp_size)sysconf(_SC_PHYS_PAGES) * (stp_size)sysconf(_SC_PAGESIZE);
}

/* In a process every handler may sleep, so none has to ask for a refill. */
_Bool stp_platform_pause(struct stp_context *c, void (*work)(void))
{
	(void)c;
	if (work)
		work();
	return 1;
}

void stp_platform_request_refill(void)
{
}

void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument)
{
	work(stp_user_context, argument);
}

unsigned long stp_user_stack_floor(void)
{
	struct rlimit limit = { LARGEST_STACK_USE, LARGEST_STACK_USE };

	getrlimit(RLIMIT_STACK, &limit);
	return (unsigned long)__builtin_frame_address(0) -
	       (limit.rlim_cur < LARGEST_STACK_USE ? limit.rlim_cur : LARGEST_STACK_USE) / 2;
}

void stp_user_flush_records(void)
{
	for (size_t sent = 0; sent < batch_length;) {
		ssize_t count = write(STP_USER_TRACE_FD, batch + sent, batch_length - sent);

		if (count < 0 && errno != EINTR)
			_exit(1); /* staprun is gone, so there is nobody to tell. */
		if (count > 0)
			sent += (size_t)count;
	}
	batch_length = 0;
}

_Bool stp_platform_write(struct stp_context *c, const char *bytes, stp_u32 length)
{
	static stp_u32 sequence;
	struct stp_record_header header = { ++sequence, length };

	(void)c;
	if (batch_length + sizeof(header) + length > sizeof(batch))
		stp_user_flush_records();
	memcpy(batch + batch_length, &header, sizeof(header));
	memcpy(batch + batch_length + sizeof(header), bytes, length);
	batch_length += sizeof(header) + length;
	return 1;
}

void stp_platform_send(enum stp_message_type type, const char *payload, stp_u32 length)
{
	stp_u32 number = type;
	struct iovec parts[] = { { &number, sizeof(number) }, { (void *)payload, length } };

	stp_user_flush_records();
	if (writev(STP_USER_CONTROL_FD, parts, STP_COUNT_OF(parts)) < 0)
		_exit(1);
}

void stp_platform_request_exit(void)
{
	static _Bool requested;

	if (!requested)
		stp_platform_send(STP_REQUEST_EXIT, "", 0);
	requested = 1;
}

/* The only memory that a process's script can name is its own, which embedded C hands it. */
_Bool stp_platform_load(enum stp_space space, void *to, stp_u64 from, stp_size bytes)
{
	struct iovec here = { to, bytes }, there = { (void *)from, bytes };

	(void)space;
	return process_vm_readv(getpid(), &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

_Bool stp_platform_store(enum stp_space space, stp_u64 to, const void *from, stp_size bytes)
{
	struct iovec here = { (void *)from, bytes }, there = { (void *)to, bytes };

	(void)space;
	return process_vm_writev(getpid(), &here, 1, &there, 1, 0) == (ssize_t)bytes;
}

/* A process's handlers hold up nothing but each other, so nobody times them. */
void stp_platform_end_slice(struct stp_context *c, _Bool is_first)
{
	(void)c;
	(void)is_first;
}

void stp_platform_end_long_hit(struct stp_context *c)
{
	(void)c;
}

static stp_u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (stp_u64)now.tv_sec * 1000000000 + (stp_u64)now.tv_nsec;
}

stp_u64 stp_platform_monotonic_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

stp_u64 stp_platform_realtime_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

const char *stp_platform_script_name(void)
{
	return program_invocation_short_name;
}
