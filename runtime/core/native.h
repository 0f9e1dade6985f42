/* SPDX-License-Identifier: GPL-2.0 */
/* What it takes to write a native: the C behind a tapset's `function f(...) @native(...)`. */
#ifndef STP_CORE_NATIVE_H
#define STP_CORE_NATIVE_H

#include "../abi/budget.h"
#include "costs.h"
#include "session.h"

/*
 * These open the definition of a native. Its context is `c`, and a string's goes in `result`, which
 * is never one of the arguments. Parameters are stp_s64 or const struct stp_string *.
 *
 * The call itself pays for a short, fixed piece of work and for the bytes of a string result. A
 * native pays for any more through abi/budget.h, and returns as soon as stp_spend_work() fails. One
 * that takes nothing and gives a number is not checked afterwards, so it may only owe.
 */
#define STP_DEFINE_NATIVE(type, name, ...)                                                         \
	type stp_fn_##name(struct stp_context *c, ##__VA_ARGS__);                                  \
	type stp_fn_##name(struct stp_context *c __attribute__((unused)), ##__VA_ARGS__)
#define STP_VOID_NATIVE(name, ...) STP_DEFINE_NATIVE(void, name, ##__VA_ARGS__)
#define STP_LONG_NATIVE(name, ...) STP_DEFINE_NATIVE(stp_s64, name, ##__VA_ARGS__)
#define STP_STRING_NATIVE(name, ...)                                                               \
	STP_DEFINE_NATIVE(void, name, struct stp_string *result, ##__VA_ARGS__)

/* Raises an error that a script can catch. The native must be declared `fails`, and then return. */
STP_COLD STP_PRINTF_LIKE(2) void stp_fail(struct stp_context *c, const char *format, ...);
/* The usual error for memory that cannot be read, or written. */
STP_COLD void stp_fail_fault(struct stp_context *c, enum stp_space space, stp_u64 address,
			     _Bool writing);

/* For a string that was longer than MAXSTRINGLEN allows. */
static inline void stp_count_cut(void)
{
	__atomic_fetch_add(&stp_session.cut_strings, 1, __ATOMIC_RELAXED);
}

/* Text on its way to a string, a buffer or the output. What does not fit is cut. */
struct stp_sink {
	char *at, *end;
	struct stp_context *output; /* If set, a full buffer is sent and nothing is cut. */
	_Bool was_cut;
};

struct stp_sink stp_sink_for_string(struct stp_string *string);
void stp_sink_finish_string(struct stp_sink *sink, struct stp_string *string);
/* Only one may be open at a time. */
struct stp_sink stp_sink_for_output(struct stp_context *c);
void stp_sink_finish_output(struct stp_sink *sink);

/* For each turn of a loop that writes: settles what is owed, and says whether to go on. */
static inline _Bool stp_sink_takes_more(struct stp_context *c, struct stp_sink *sink)
{
	if (!sink->output && sink->at == sink->end)
		sink->was_cut = 1;
	return stp_spend_work(c, 0) && !sink->was_cut;
}

void stp_put_bytes(struct stp_sink *sink, const char *bytes, stp_size length);
void stp_put_text(struct stp_sink *sink, const char *text);
void stp_put_repeated(struct stp_sink *sink, char character, stp_s64 count);
STP_PRINTF_LIKE(2) void stp_put_format(struct stp_sink *sink, const char *format, ...);
void stp_put_format_list(struct stp_sink *sink, const char *format, __builtin_va_list arguments);
/* As sprintf, into a script string. */
STP_PRINTF_LIKE(2) void stp_string_format(struct stp_string *string, const char *format, ...);

/*
 * Reads a C string of up to `limit` bytes, and no more than MAXSTRINGLEN allows, without touching
 * a page beyond its end. False, with an empty result, on a fault.
 */
_Bool stp_load_string(enum stp_space space, struct stp_string *result, stp_u64 address,
		      stp_u64 limit);

#endif
