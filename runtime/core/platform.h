/* SPDX-License-Identifier: GPL-2.0 */
/* What the core asks of its surroundings. linux/ and user/ each provide all of it. */
#ifndef STP_CORE_PLATFORM_H
#define STP_CORE_PLATFORM_H

#include "../abi/context.h"
#include "../abi/control.h"

/* These four may sleep, and are never called from a handler. */

/* Aligned to 8 and not zeroed. NULL if the system cannot spare that much. */
void *stp_platform_allocate(stp_size bytes);
void stp_platform_free(void *memory);
stp_size stp_platform_free_memory(void);
/* Claims a context for a begin, end or error probe, and calls `work` with it. */
void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument);

/* The rest are safe in any handler. */

/* If this handler may sleep, gives other tasks a turn, calls any `work`, and returns true. */
_Bool stp_platform_pause(struct stp_context *c, void (*work)(void));
/* Has stp_supply_refill() called soon, outside any handler. */
void stp_platform_request_refill(void);
/* Queues a record of up to STP_PRINT_BYTES and a mark, or counts it as dropped: false. */
_Bool stp_platform_write(struct stp_context *c, const char *bytes, stp_u32 length);
/* Queues a control message, of at most STP_MAX_PAYLOAD bytes. */
void stp_platform_send(enum stp_message_type type, const char *payload, stp_u32 length);
/* Sees to it that REQUEST_EXIT is sent, once. */
void stp_platform_request_exit(void);

enum stp_space {
	STP_KERNEL_SPACE,
	STP_USER_SPACE,
};

/* False if the memory cannot be reached without a fault, or is not in that space. */
_Bool stp_platform_load(enum stp_space space, void *to, stp_u64 from, stp_size bytes);
_Bool stp_platform_store(enum stp_space space, stp_u64 to, const void *from, stp_size bytes);

/* A hit has used up a slice of its budget; and such a hit has ended. Both are for timing it. */
void stp_platform_end_slice(struct stp_context *c, _Bool is_first);
void stp_platform_end_long_hit(struct stp_context *c);
/* Tells the current thread from all others, until stp_forget_thread(). It is not 0. */
stp_u64 stp_platform_thread(void);
stp_u64 stp_platform_monotonic_ns(void);
stp_u64 stp_platform_realtime_ns(void);
/* The module's name, or the program's. */
const char *stp_platform_script_name(void);

#define STP_PRINT_BYTES 16384

#endif
