/* SPDX-License-Identifier: GPL-2.0 */
/* All that generated C includes. Nothing here may include a header of the kernel or the C library.
 */
#ifndef STP_ABI_SERVICES_H
#define STP_ABI_SERVICES_H

#include "budget.h"
#include "format.h"
#include "long_reads.h"
#include "metrics.h"
#include "records.h"
#include "regex.h"
#include "stripes.h"
#include "tally.h"
#include "thread_storage.h"

/* An operation that fails sets c->last_error. Generated code then jumps to a catch, or returns. */
#define STP_FAILED(c) stp_unlikely((c)->last_error)

/* Values of c->last_error that are not errors: abort(), and `next` in a function. */
extern const char stp_aborted[], stp_declined[];

/* The innermost place is reported, but one in the user's script wins over one in a tapset. */
STP_COLD void stp_place_error(struct stp_context *c, const char *place, _Bool is_users);
/* Ends the error and gives its text, unless it cannot be caught. `message` may be NULL. */
_Bool stp_catch(struct stp_context *c, struct stp_string *message);

STP_COLD void stp_fail_division(struct stp_context *c);
STP_COLD void stp_fail_overloads(struct stp_context *c, const char *function);
/* Counts a level of calls, or fails. The callee takes it off c->nesting when it returns. */
_Bool stp_enter_call(struct stp_context *c);
STP_COLD void stp_fail_stack(struct stp_context *c);

/* Whether a callee's frame, and the natives that it calls, might overrun the stack. */
STP_INLINE _Bool stp_stack_is_low(const struct stp_context *c)
{
	return stp_stack_pointer() < c->stack_floor;
}

/*
 * A large routine passes each value through this. The compiler can then neither share nor postpone
 * computations, which in such a routine could leave any number of values on the stack.
 */
#define STP_SETTLE(value) __asm__ volatile("" : "+r"(value), "+r"(frame) : : "memory")
#define STP_SETTLE_FRAME() __asm__ volatile("" : "+r"(frame) : : "memory")

/* The divisor is not 0. Dividing the most negative number by -1 would trap. */
static inline stp_s64 stp_divide(stp_s64 left, stp_s64 right)
{
	return right == -1 ? STP_WRAP(0, -, left) : left / right;
}

static inline stp_s64 stp_remainder(stp_s64 left, stp_s64 right)
{
	return right == -1 ? 0 : left % right;
}

/* `space` is 0 for the kernel and 1 for the current process. */
stp_s64 stp_load(struct stp_context *c, stp_s64 space, stp_s64 address, stp_s64 size);
stp_s64 stp_store(struct stp_context *c, stp_s64 space, stp_s64 address, stp_s64 size,
		  stp_s64 value);
void stp_load_text(struct stp_context *c, struct stp_string *result, stp_s64 space, stp_s64 address,
		   stp_s64 limit);
stp_s64 stp_anchor_address(struct stp_context *c, const struct stp_anchor *anchor);

/*
 * What a return probe keeps of a string, for each pending call: a word, and then a string of the
 * usual length. A longer one goes in a place that all calls share, which the word names.
 */
struct stp_kept_string;
void stp_keep_string(struct stp_kept_string *kept, const struct stp_string *string);
void stp_take_kept_string(const struct stp_kept_string *kept, struct stp_string *string);

static inline stp_s64 stp_read_register(struct stp_context *c, stp_s64 index)
{
	return ((const stp_s64 *)c->regs)[index];
}

static inline stp_s64 stp_write_register(struct stp_context *c, stp_s64 index, stp_s64 value)
{
	((stp_s64 *)c->regs)[index] = value;
	return value;
}

static inline stp_s64 stp_read_argument(struct stp_context *c, stp_s64 index)
{
	return (stp_s64)c->state.arguments[index];
}

static inline stp_s64 stp_write_argument(struct stp_context *c, stp_s64 index, stp_s64 value)
{
	c->state.arguments[index] = (stp_u64)value;
	return value;
}

static inline void stp_site_label(struct stp_context *c, struct stp_string *result)
{
	stp_string_set(result, c->site->label);
}

static inline void stp_site_group(struct stp_context *c, struct stp_string *result)
{
	stp_string_set(result, c->site->group);
}

/* Strings, and all but a few numbers, live in the context's frames. `frame` is the routine's part.
 */
#define STP_IN_FRAME(type, offset) ((type *)(frame + (offset)))
#define STP_FRAME_STRING(offset) STP_IN_FRAME(struct stp_string, offset)

#define STP_IN_SECTION(name, alignment) __attribute__((used, section(name), aligned(alignment)))

/* A key=value entry for staprun and modinfo. */
#define STP_MODULE_INFO(id, text) STP_IN_SECTION(".modinfo", 1) static const char id[] = text

#ifdef STP_FOR_MODULE
extern const char __this_module[], stp_parameter_ops[];
#define STP_PARAMETER(id, name, global)                                                            \
	STP_IN_SECTION("__param", 8)                                                               \
	static const struct stp_parameter id = { name, __this_module, stp_parameter_ops, 0, -1,    \
						 0,    global }
#endif

#endif
