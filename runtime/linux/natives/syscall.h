/* SPDX-License-Identifier: GPL-2.0 */
/* What the natives that turn system calls into text share. */
#ifndef STP_LINUX_NATIVES_SYSCALL_H
#define STP_LINUX_NATIVES_SYSCALL_H

#include <linux/types.h>

#include "abi/syscall_formats.h"
#include "core/native.h"

/* One argument on its way to text. It may use c->scratch. */
struct stp_syscall_printer {
	struct stp_context *c;
	struct stp_sink sink;
	const stp_u64 *argument; /* Among its neighbours. */
	bool is_32_bit;
	stp_s64 buffer_room; /* For a buffer's contents, with their quotes. */
};

/* core/natives/names.c */
void stp_fn_errno_str(struct stp_context *c, struct stp_string *result, stp_s64 error);
void stp_fn_signal_str(struct stp_context *c, struct stp_string *result, stp_s64 number);

/* syscall_names.c */
const char *stp_format_name(enum stp_syscall_format format);
bool stp_is_name_set(enum stp_syscall_format format);
/* `format` is one of the name sets. */
void stp_put_names(struct stp_sink *sink, enum stp_syscall_format format, stp_u64 value);
void stp_put_signal(struct stp_syscall_printer *printer, stp_s64 number);
void stp_put_signal_set(struct stp_syscall_printer *printer, stp_u64 set);
void stp_put_handler(struct stp_sink *sink, stp_u64 handler);

/* syscall_operations.c. Bit N is set if the operation in `*argument` uses the call's argument N,
 * from 0. */
unsigned int stp_arguments_used(enum stp_syscall_format format, const stp_u64 *argument);

/* syscall_memory.c. What a pointer points to, or the address if that cannot be read. */
void stp_put_pointee(struct stp_syscall_printer *printer, enum stp_syscall_format format);

#endif
