/* SPDX-License-Identifier: GPL-2.0 */
/* One conversion of a format. */
#ifndef STP_CORE_FIELDS_H
#define STP_CORE_FIELDS_H

#include "internal.h"

/* Bounds the time that one conversion can take when a width comes from an argument. */
#define LARGEST_FIELD 30000

/* Any but %m and %M. Returns whether it may have written a NUL. */
_Bool stp_put_field(struct stp_sink *sink, const struct stp_format_piece *how,
		    union stp_value value);
void stp_put_memory_part(struct stp_sink *sink, const struct stp_format_piece *how,
			 const char *bytes, stp_size length);

static inline void pad_before(struct stp_sink *sink, const struct stp_format_piece *how,
			      stp_s64 length)
{
	if (how->width > length && !(how->flags & STP_FLAG_LEFT))
		stp_put_repeated(sink, ' ', how->width - length);
}

static inline void pad_after(struct stp_sink *sink, const struct stp_format_piece *how,
			     stp_s64 length)
{
	if (how->width > length && (how->flags & STP_FLAG_LEFT))
		stp_put_repeated(sink, ' ', how->width - length);
}

static inline void set_width(struct stp_format_piece *how, stp_s64 width)
{
	if (width < 0) {
		how->flags |= STP_FLAG_LEFT;
		width = width < -LARGEST_FIELD ? LARGEST_FIELD : -width;
	}
	how->width = (int)STP_SMALLER(width, LARGEST_FIELD);
}

static inline void set_precision(struct stp_format_piece *how, stp_s64 precision)
{
	how->precision =
		precision < 0 ? STP_UNSPECIFIED : (int)STP_SMALLER(precision, LARGEST_FIELD);
}

#endif
