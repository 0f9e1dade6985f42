// SPDX-License-Identifier: GPL-2.0
/* The names of the flags, commands and signals that system calls take. */
#include <linux/kernel.h>
#include <linux/signal.h>
#include <linux/string.h>

#include "abi/processor.h"
#include "syscall.h"
#include STP_ARCH_FILE(syscall_flags.h)

#define DESCRIBE_SET(name, prefix, mask, choices, bits)                                            \
	[STP_ARG_##name] = { #name, prefix, choices, bits, mask },
#define NAME_FORMAT(name, kind) [STP_ARG_##name] = { #name },
static const struct name_set {
	const char *name, *prefix, *choices, *bits;
	u32 mask;
} sets[STP_ARG_COUNT] = { STP_SYSCALL_FORMATS(NAME_FORMAT) STP_SYSCALL_NAME_SETS(DESCRIBE_SET) };
static_assert(STP_ARG_COUNT <= BIT(STP_SYSCALL_FORMAT_BITS));

/* A position in a list of names. */
struct cursor {
	const char *rest, *name;
	u32 value;
};

static struct cursor first_of(const char *list)
{
	return (struct cursor){ .rest = list, .value = -1 };
}

static bool advance(struct cursor *cursor)
{
	const char *word = cursor->rest, *end = word;

	cursor->name = word;
	cursor->value++;
	for (; *end && *end != ' '; end++) {
		if (*end != '=')
			continue;
		cursor->value = simple_strtol(word, NULL, 0);
		cursor->name = end + 1;
	}
	cursor->rest = *end ? end + 1 : end;
	return end != word;
}

static void put_name(struct stp_sink *sink, const struct name_set *set, const char *name)
{
	if (*name == '^')
		name++;
	else
		stp_put_text(sink, set->prefix);
	stp_put_bytes(sink, name, strchrnul(name, ' ') - name);
}

static void put_choice(struct stp_sink *sink, const struct name_set *set, u32 value)
{
	for (struct cursor cursor = first_of(set->choices); advance(&cursor);) {
		if (cursor.value == value) {
			put_name(sink, set, cursor.name);
			return;
		}
	}
	stp_put_format(sink, set == &sets[STP_ARG_ioctlname] ? "0x%x" : "%d", value);
}

void stp_put_names(struct stp_sink *sink, enum stp_syscall_format format, stp_u64 value)
{
	const struct name_set *set = &sets[format];
	u32 bits = value & ~set->mask;
	bool has_text = set->mask || (!bits && *set->choices);

	if (has_text)
		put_choice(sink, set, value & set->mask);
	for (struct cursor cursor = first_of(set->bits); bits && advance(&cursor);) {
		if (!(bits & BIT(cursor.value)))
			continue;
		bits &= ~BIT(cursor.value);
		stp_put_text(sink, has_text ? "|" : "");
		put_name(sink, set, cursor.name);
		has_text = true;
	}
	if (bits || !has_text)
		stp_put_format(sink, "%s0x%x", has_text ? "|" : "", bits);
}

void stp_put_signal(struct stp_syscall_printer *printer, stp_s64 number)
{
	if (number < 1 || number > _NSIG) {
		stp_put_format(&printer->sink, number ? "%lld" : "SIG_%lld", number);
		return;
	}
	stp_fn_signal_str(printer->c, printer->c->scratch, number);
	stp_put_format(&printer->sink, "SIG%s", printer->c->scratch->text);
}

void stp_put_signal_set(struct stp_syscall_printer *printer, stp_u64 set)
{
	/* A nearly full set would crowd out the other arguments. */
	bool is_inverted = hweight64(set) > _NSIG / 2;

	stp_put_text(&printer->sink, is_inverted ? "~[" : set ? "[" : "[EMPTY");
	for (set = is_inverted ? ~set : set; set; set &= set - 1) {
		stp_put_signal(printer, __ffs(set) + 1);
		stp_put_text(&printer->sink, set & (set - 1) ? "|" : "");
	}
	stp_put_text(&printer->sink, "]");
}

void stp_put_handler(struct stp_sink *sink, stp_u64 handler)
{
	if (handler > 1)
		stp_put_format(sink, "0x%llx", handler);
	else
		stp_put_text(sink, handler ? "SIG_IGN" : "SIG_DFL");
}

const char *stp_format_name(enum stp_syscall_format format)
{
	return sets[format].name;
}

bool stp_is_name_set(enum stp_syscall_format format)
{
	return sets[format].prefix;
}
