// SPDX-License-Identifier: GPL-2.0
/* What the core asks of its surroundings. */
#include "../abi/services.h"
#include "hit.h"
#include "programs.h"

#define CACHE_LINE 64
/* The supply of blocks takes this part of the free memory; see core/supply.c. */
#define MEMORY_SHARE 4

struct stp_bpf_shared stp_bpf_shared;

/* Nothing is freed before the end, so the heap is handed out from its front, in any handler. */
void *stp_platform_allocate(stp_size bytes)
{
	stp_u64 used = __atomic_load_n(&stp_bpf_shared.heap_used, __ATOMIC_RELAXED), start;

	do {
		start = (used + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
		if (start > stp_bpf_shared.heap_bytes || bytes > stp_bpf_shared.heap_bytes - start)
			return STP_NULL;
	} while (!__atomic_compare_exchange_n(&stp_bpf_shared.heap_used, &used, start + bytes, 0,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return stp_memory_charge(bytes) ? (void *)start : STP_NULL;
}

void stp_platform_free(void *memory)
{
}

stp_size stp_platform_free_memory(void)
{
	return MEMORY_SHARE * stp_bpf_shared.room_to_grow;
}

_Bool stp_platform_pause(struct stp_context *c, void (*work)(void))
{
	if (stp_runner->is_host && work)
		work();
	return stp_runner->is_host;
}

void stp_platform_request_refill(void)
{
	stp_supply_refill();
}

enum ring {
	OUTPUT,
	MESSAGES
};

static stp_u64 query(enum ring ring, stp_u64 question)
{
	return ring == MESSAGES ? bpf_query_messages(0, question) : bpf_query_output(0, question);
}

static _Bool has_room(enum ring ring, stp_u32 length)
{
	const stp_u32 header_and_padding = 16;

	return query(ring, STP_BPF_RING_BYTES) - query(ring, STP_BPF_BYTES_WAITING) >
	       length + header_and_padding;
}

STP_INLINE _Bool try_to_send(enum ring ring, const char *bytes, stp_u32 length)
{
	return !(ring == MESSAGES ? bpf_message(0, bytes, length, STP_BPF_NO_WAKEUP)
				  : bpf_output(0, bytes, length, STP_BPF_NO_WAKEUP));
}

/* In an NMI, as which x86 counts a breakpoint, the kernel does not wait for a ring's lock. */
static STP_COLD STP_NOT_INLINE _Bool send_again(enum ring ring, const char *bytes, stp_u32 length)
{
	stp_u64 deadline = bpf_monotonic_ns() + stp_patience_ns();

	while (has_room(ring, length) && !stp_is_nested() && bpf_monotonic_ns() < deadline) {
		if (try_to_send(ring, bytes, length))
			return 1;
	}
	return 0;
}

STP_INLINE _Bool send(enum ring ring, const char *bytes, stp_u32 length)
{
	return stp_likely(try_to_send(ring, bytes, length)) || send_again(ring, bytes, length);
}

_Bool stp_platform_write(struct stp_context *c, const char *bytes, stp_u32 length)
{
	if (send(OUTPUT, bytes, length))
		return 1;
	stp_count_loss(STP_LOSS_OUTPUT, STP_NULL, 1);
	return 0;
}

void stp_platform_send(enum stp_message_type type, const char *payload, stp_u32 length)
{
	char *message = stp_runner->message;

	*(stp_u32 *)message = type;
	bpf_copy(message + sizeof(stp_u32), length, payload);
	if (!send(MESSAGES, message, sizeof(stp_u32) + length))
		stp_count_loss(STP_LOSS_MESSAGE, STP_NULL, 1);
}

void stp_platform_request_exit(void)
{
	__atomic_store_n(&stp_bpf_shared.wants_exit, 1, __ATOMIC_RELAXED);
}

_Bool stp_platform_load(enum stp_space space, void *to, stp_u64 from, stp_size bytes)
{
	if (bytes > STP_BPF_MOST_HELPER_BYTES)
		return 0;
	return !(space == STP_USER_SPACE ? bpf_read_user(to, bytes, from)
					 : bpf_read_kernel(to, bytes, from));
}

_Bool stp_platform_store(enum stp_space space, stp_u64 to, const void *from, stp_size bytes)
{
	return space == STP_USER_SPACE && bytes <= STP_BPF_MOST_HELPER_BYTES &&
	       (!bytes || !bpf_write_user(to, from, bytes));
}

stp_u64 stp_platform_thread(void)
{
	return bpf_task();
}

stp_u64 stp_platform_monotonic_ns(void)
{
	return bpf_monotonic_ns();
}

stp_u64 stp_platform_realtime_ns(void)
{
	return bpf_monotonic_ns() + stp_bpf_shared.realtime_offset;
}

const char *stp_platform_script_name(void)
{
	return stp_bpf_shared.name;
}

/* The host puts the value after the anchor. */
stp_s64 stp_anchor_address(struct stp_context *c, const struct stp_anchor *anchor)
{
	stp_s64 value = *(const stp_s64 *)(anchor + 1);

	if (anchor->kind == STP_ANCHOR_PROGRAM)
		return stp_program_bias(c, anchor);
	if (stp_unlikely(!value))
		stp_fail(c, "module %s is not loaded", anchor->image);
	return value;
}
