// SPDX-License-Identifier: GPL-2.0
/* Shows a structure by its layout, so that `$value$$` costs a script one call and one constant. */
#include "../internal.h"
#include "../../abi/layout.h"

struct field {
	enum stp_field_kind kind;
	enum stp_space space;
	stp_u64 address, shift, size;
};

/* Also takes the character that ends it. */
static stp_u64 take_number(const char **at)
{
	stp_u64 number = 0;

	for (; **at >= '0' && **at <= '9'; ++*at)
		number = number * 10 + (stp_u64)(**at - '0');
	++*at;
	return number;
}

/* A packed bit-field may touch nine bytes. */
static _Bool load_number(const struct field *field, stp_u64 *number)
{
	stp_u64 words[2] = { 0, 0 }, unused_bits = 64 - field->size, bits;

	if (!stp_platform_load(field->space, words, field->address,
			       (field->shift + field->size + 7) / 8))
		return 0;
	bits = (words[0] >> field->shift | words[1] << 1 << (63 - field->shift)) << unused_bits;
	*number = field->kind == STP_FIELD_SIGNED ? (stp_u64)((stp_s64)bits >> unused_bits)
						  : bits >> unused_bits;
	return 1;
}

/* Takes the names that follow a field, if any. False if `number` has none of them. */
static _Bool put_name(struct stp_context *c, struct stp_sink *sink, const char **at, stp_u64 number)
{
	const char *start = *at;
	_Bool is_named = 0;

	while ((*at)[0] == '%' && (*at)[1] == '=') {
		const char *name;
		stp_u64 value;

		*at += 2;
		value = take_number(at);
		for (name = *at; **at != ';';)
			++*at;
		if (value == number && !is_named)
			stp_put_bytes(sink, name, *at - name);
		is_named |= value == number;
		++*at;
	}
	stp_owe_work(c, *at - start);
	return is_named;
}

static _Bool put_quoted_text(struct stp_context *c, struct stp_sink *sink, enum stp_space space,
			     stp_u64 address, stp_u64 limit)
{
	if (!stp_load_string(space, c->scratch, address, limit ? limit : ~0ULL)) {
		stp_owe_work(c, STP_COST_OF_ERROR);
		return 0;
	}
	stp_put_format(sink, "\"%s\"", c->scratch->text);
	return 1;
}

static _Bool put_field(struct stp_context *c, struct stp_sink *sink, const struct field *field,
		       const char **at)
{
	char escape[STP_LONGEST_ESCAPE + 1] = "";
	stp_u64 number;

	if (field->kind == STP_FIELD_TEXT_ARRAY)
		return put_quoted_text(c, sink, field->space, field->address, field->size);
	if (!load_number(field, &number))
		return 0;
	if (put_name(c, sink, at, number))
		return 1;
	if (field->kind == STP_FIELD_SIGNED) {
		stp_put_format(sink, "%lld", (stp_s64)number);
	} else if (field->kind == STP_FIELD_UNSIGNED) {
		stp_put_format(sink, "%llu", number);
	} else if (field->kind == STP_FIELD_CHARACTER) {
		escape[stp_escape_byte(escape, (stp_u8)number)] = '\0';
		stp_put_format(sink, "'%s'", escape);
	} else if (field->kind == STP_FIELD_ADDRESS ||
		   !put_quoted_text(c, sink, field->space, number, 0)) {
		stp_put_format(sink, "0x%llx", number);
	}
	return 1;
}

STP_STRING_NATIVE(__show_layout, stp_s64 space, stp_s64 address, const struct stp_string *layout)
{
	struct stp_sink sink = stp_sink_for_string(result);

	for (const char *at = layout->text; *at && sink.at < sink.end;) {
		struct field field = { .space = space };

		if (*at != '%' || *++at == '%') {
			*sink.at++ = *at++;
			continue;
		}
		if (!stp_spend_work(c, STP_COST_OF_LOAD + 2 * STP_COST_OF_CONVERSION))
			break;
		field.kind = *at++;
		field.address = (stp_u64)address + take_number(&at);
		field.shift = take_number(&at);
		field.size = take_number(&at);
		if (!put_field(c, &sink, &field, &at)) {
			stp_fail_fault(c, space, field.address, 0);
			break;
		}
	}
	stp_sink_finish_string(&sink, result);
}

/* `names` are as in a layout. */
STP_STRING_NATIVE(__show_enumerator, stp_s64 value, stp_s64 is_signed,
		  const struct stp_string *names)
{
	struct stp_sink sink = stp_sink_for_string(result);
	const char *at = names->text;

	if (!put_name(c, &sink, &at, value))
		stp_put_format(&sink, is_signed ? "%lld" : "%llu", value);
	stp_sink_finish_string(&sink, result);
}
