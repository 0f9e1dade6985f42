// SPDX-License-Identifier: GPL-2.0
/* A script's printf, which pays as it goes and may read memory. */
#include "fields.h"

#define MEMORY_CHUNK 64

static void put_memory(struct stp_context *c, struct stp_sink *sink,
		       const struct stp_format_piece *how, stp_u64 address)
{
	stp_s64 left = how->precision >= 0 ? how->precision : 1;
	stp_s64 shown = how->conversion == 'M' ? 2 * left : left;

	pad_before(sink, how, shown);
	for (; left > 0; left -= MEMORY_CHUNK, address += MEMORY_CHUNK) {
		stp_size part = (stp_size)STP_SMALLER(left, MEMORY_CHUNK);
		char bytes[MEMORY_CHUNK];

		if (!stp_spend_work(c, STP_COST_OF_LOAD + (stp_s64)part * STP_COST_OF_ESCAPED_BYTE))
			return;
		if (!stp_platform_load(STP_KERNEL_SPACE, bytes, address, part)) {
			stp_fail_fault(c, STP_KERNEL_SPACE, address, 0);
			return;
		}
		stp_put_memory_part(sink, how, bytes, part);
	}
	pad_after(sink, how, shown);
}

/* Returns whether it may have written a NUL. */
static _Bool put_conversion(struct stp_context *c, struct stp_sink *sink,
			    const struct stp_format_piece *how, union stp_value value)
{
	if (how->conversion != 'm' && how->conversion != 'M')
		return stp_put_field(sink, how, value);
	put_memory(c, sink, how, (stp_u64)value.number);
	return 1;
}

/* The bytes that come of it are paid for when they are sent, or become a string. */
static stp_s64 cost_of_piece(const struct stp_format_piece *how, const union stp_value *value)
{
	_Bool escapes = how->conversion == 's' && (how->flags & STP_FLAG_ALTERNATE);

	return STP_COST_OF_CONVERSION +
	       (escapes ? (stp_s64)value->string->length * STP_COST_OF_ESCAPED_BYTE : 0);
}

void stp_format(struct stp_context *c, struct stp_string *result,
		const struct stp_format_piece *pieces, stp_size count,
		const union stp_value *arguments)
{
	struct stp_sink sink = stp_sink_for_result(c, result);
	_Bool may_hold_nul = 0;

	for (stp_size i = 0; i < count; i++) {
		struct stp_format_piece how = pieces[i];

		if (how.text_length)
			stp_put_bytes(&sink, how.text, how.text_length);
		if (how.width == STP_FROM_ARGUMENT)
			set_width(&how, (arguments++)->number);
		if (how.precision == STP_FROM_ARGUMENT)
			set_precision(&how, (arguments++)->number);
		if (!stp_spend_work(c, cost_of_piece(&how, arguments)))
			return;
		if (how.conversion && put_conversion(c, &sink, &how, *arguments++)) {
			if (c->last_error)
				return;
			may_hold_nul = 1;
		}
	}
	if (result && may_hold_nul)
		sink.at = result->text +
			  stp_text_length(result->text, (stp_size)(sink.at - result->text));
	stp_sink_finish_result(&sink, result);
}
