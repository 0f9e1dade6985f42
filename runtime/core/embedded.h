/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a script's embedded C can use. It comes after the platform's own embedded.h, and the
 * translator defines MAXSTRINGLEN before it and STAP_ARG_* and STAP_RETVALUE for each function.
 */
#ifndef STP_CORE_EMBEDDED_H
#define STP_CORE_EMBEDDED_H

#include "internal.h"

#define CONTEXT c

/*
 * Helper functions have no CONTEXT, so the platform's embedded.h gives each CPU a slot,
 * STP_EMBEDDED_CONTEXT, that holds the context of the embedded C which is running there.
 */
static STP_PRINTF_LIKE(1) __attribute__((unused)) void _stp_printf(const char *format, ...)
{
	struct stp_context *c = STP_EMBEDDED_CONTEXT;
	__builtin_va_list arguments;
	struct stp_sink sink;

	if (!c)
		return;
	sink = stp_sink_for_output(c);
	__builtin_va_start(arguments, format);
	stp_put_format_list(&sink, format, arguments);
	__builtin_va_end(arguments);
	stp_sink_finish_output(&sink);
}

#define _stp_print(text) _stp_printf("%s", text)
#define _stp_print_flush() (STP_EMBEDDED_CONTEXT ? stp_flush(STP_EMBEDDED_CONTEXT) : (void)0)
#define _stp_warn stp_report_warning
#define _stp_error stp_report_error
#define _stp_exit stp_session_exit
#define _stp_target (stp_session.target)
#define _stp_snprintf snprintf
#define STAP_PRINTF _stp_printf

#define STAP_ERROR(...)                                                                            \
	do {                                                                                       \
		stp_fail(c, __VA_ARGS__);                                                          \
		goto out;                                                                          \
	} while (0)

#define STAP_NEXT                                                                                  \
	do {                                                                                       \
		c->last_error = stp_declined;                                                      \
		goto out;                                                                          \
	} while (0)

#define STP_RETURN_LONG(value)                                                                     \
	do {                                                                                       \
		STAP_RETVALUE = (stp_s64)(value);                                                  \
		goto out;                                                                          \
	} while (0)

#define STP_RETURN_STRING(value)                                                                   \
	do {                                                                                       \
		stp_string_set(result, value);                                                     \
		goto out;                                                                          \
	} while (0)

#define STP_RETURN_NOTHING() goto out

/* A fault in these leaves the function with an error. */
#define STP_CHECKED(access)                                                                        \
	({                                                                                         \
		stp_s64 stp_accessed = access;                                                     \
		if (STP_FAILED(c))                                                                 \
			goto deref_fault;                                                          \
		stp_accessed;                                                                      \
	})
#define STP_DEREF(space, size, address)                                                            \
	STP_CHECKED(stp_load(c, space, (stp_s64)(unsigned long)(address), STP_SMALLER(size, 8)))
#define STP_STORE(space, size, address, value)                                                     \
	((void)STP_CHECKED(stp_store(c, space, (stp_s64)(unsigned long)(address),                  \
				     STP_SMALLER(size, 8), (stp_s64)(unsigned long)(value))))

#define kderef(size, address) STP_DEREF(STP_KERNEL_SPACE, size, address)
#define uderef(size, address) STP_DEREF(STP_USER_SPACE, size, address)
#define store_kderef(size, address, value) STP_STORE(STP_KERNEL_SPACE, size, address, value)
#define store_uderef(size, address, value) STP_STORE(STP_USER_SPACE, size, address, value)
#define deref kderef
#define store_deref store_kderef
#define kread(pointer) ((__typeof__(*(pointer)))(unsigned long)kderef(sizeof(*(pointer)), pointer))
#define uread(pointer) ((__typeof__(*(pointer)))(unsigned long)uderef(sizeof(*(pointer)), pointer))
#define kwrite(pointer, value) store_kderef(sizeof(*(pointer)), pointer, value)
#define uwrite(pointer, value) store_uderef(sizeof(*(pointer)), pointer, value)

#define kderef_string(to, from, size)                                                              \
	((void)STP_CHECKED(stp_embedded_load_text(c, to, (const void *)(from), size)))
#define kderef_buffer(to, from, size)                                                              \
	((void)STP_CHECKED(stp_embedded_load_bytes(c, to, (const void *)(from), size)))

/*
 * Code after it runs after a fault too, so that it can clean up. A function without it has the
 * label at its end.
 */
#define CATCH_DEREF_FAULT()                                                                        \
	do {                                                                                       \
deref_fault:                                                                                       \
		__attribute__((unused));                                                           \
	} while (0)

/* Newer kernels and older C libraries lack strlcpy, which scripts use freely. */
static inline stp_size stp_strlcpy(char *to, const char *from, stp_size size)
{
	stp_size length = stp_text_length(from, STP_NO_LIMIT);

	if (size) {
		stp_size copied = STP_SMALLER(length, size - 1);

		__builtin_memcpy(to, from, copied);
		to[copied] = '\0';
	}
	return length;
}
#undef strlcpy
#define strlcpy stp_strlcpy

/* For STAP_GLOBAL_GET_* and STAP_GLOBAL_SET_*. `spare` has a string for each key. */
#define STP_GLOBAL(index) (stp_script.globals[index].storage)
#define STP_GLOBAL_MAP(index) (*(struct stp_map **)STP_GLOBAL(index))

static inline const struct stp_string *stp_embedded_key(char *spare, int index, const char *text)
{
	struct stp_string *key = (struct stp_string *)(spare + index * stp_string_bytes());

	stp_string_set(key, text);
	return key;
}

static inline stp_s64 stp_embedded_get_long(const void *value)
{
	return value ? *(const stp_s64 *)value : 0;
}

static inline const char *stp_embedded_get_string(const void *value)
{
	return value ? ((const struct stp_string *)value)->text : "";
}

static inline const char *stp_embedded_get_element(const void *value)
{
	return stp_element_string(value)->text;
}

static inline void stp_embedded_set_element(struct stp_context *c, struct stp_map *map,
					    const union stp_value *keys, const char *text)
{
	void *value;

	/* The text may be in the element that the insertion drops. */
	stp_string_set(c->scratch, text);
	value = stp_map_insert(c, map, keys);
	if (value)
		stp_map_set_string(c, map, value, c->scratch);
}

static inline void stp_embedded_set_long(void *value, stp_s64 number)
{
	if (value)
		*(stp_s64 *)value = number;
}

static inline void stp_embedded_set_string(void *value, const char *text)
{
	if (value)
		stp_string_set(value, text);
}

/* Around each function. */
static inline void stp_embedded_enter(struct stp_context *c)
{
	c->probe_point = c->site->point;
	c->probe_name = c->site->name;
	stp_embedded_fill_context(c);
	STP_EMBEDDED_CONTEXT = c;
}

static inline void stp_embedded_leave(struct stp_string *result)
{
	STP_EMBEDDED_CONTEXT = STP_NULL;
	if (result)
		stp_string_finish(result, stp_text_length(result->text, stp_string_limit()));
}

#endif
