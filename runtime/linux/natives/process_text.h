/* SPDX-License-Identifier: GPL-2.0 */
/* A process's command line and environment, as far as they are in memory. BPF uses it too. */
#ifndef STP_LINUX_NATIVES_PROCESS_TEXT_H
#define STP_LINUX_NATIVES_PROCESS_TEXT_H

#include <linux/kernel.h>

#include "core/native.h"

/* Puts the NUL-separated words from `first` to `last`. */
static inline void stp_put_words(struct stp_context *c, struct stp_sink *sink, unsigned long at,
				 unsigned long end, s64 first, s64 last,
				 const struct stp_string *separator)
{
	/* Bounds the time spent on words that are passed over. */
	const unsigned long most_bytes = 64 * 1024;
	char piece[64];
	s64 word = 0;

	end = min(end, at + most_bytes);
	while (at < end && word <= last && stp_sink_takes_more(c, sink)) {
		size_t length = min(sizeof(piece) - at % sizeof(piece), end - at);

		stp_owe_work(c, STP_COST_OF_LOAD + length * 2 * STP_COST_OF_SCANNED_BYTE);
		if (!stp_platform_load(STP_USER_SPACE, piece, at, length))
			return;
		for (size_t i = 0; i < length && word <= last; i++) {
			bool is_wanted = word >= first;

			if (piece[i] && is_wanted)
				stp_put_bytes(sink, &piece[i], 1);
			else if (!piece[i] && ++word <= last && is_wanted && at + i + 1 < end)
				stp_put_bytes(sink, separator->text, separator->length);
		}
		at += length;
	}
}

static inline void stp_find_variable(struct stp_context *c, struct stp_string *result,
				     unsigned long at, unsigned long end,
				     const struct stp_string *name)
{
	/* Bounds the time that one call can take. */
	const unsigned long most_bytes = 128UL * 1024;
	/* How much of "name=" this entry has matched, or -1. */
	long matched = 0;
	char piece[64];

	end = min(end, at + most_bytes);
	stp_string_clear(result);
	while (at < end) {
		size_t length = min(sizeof(piece) - at % sizeof(piece), end - at);

		if (!stp_spend_work(c, STP_COST_OF_LOAD + length * STP_COST_OF_COMPARISON) ||
		    !stp_platform_load(STP_USER_SPACE, piece, at, length))
			return;
		for (size_t i = 0; i < length; i++, at++) {
			if (matched == name->length && piece[i] == '=') {
				stp_load_string(STP_USER_SPACE, result, at + 1, end - at - 1);
				return;
			}
			if (!piece[i])
				matched = 0;
			else if (matched >= 0)
				matched = piece[i] == name->text[matched] ? matched + 1 : -1;
		}
	}
}

#endif
