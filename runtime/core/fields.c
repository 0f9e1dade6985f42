// SPDX-License-Identifier: GPL-2.0
/* The conversions of printf that cannot fail, for scripts and for the runtime's own messages. */
#include "fields.h"

/* Writes backwards from `end`, and returns the first digit. */
static char *make_digits(char *end, stp_u64 value, char conversion)
{
	const char *digits = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	int bits = conversion == 'o' ? 3 : 4;

	if (conversion == 'd' || conversion == 'u') {
		do {
			*--end = (char)('0' + value % 10);
			value /= 10;
		} while (value);
		return end;
	}
	do {
		*--end = digits[value & ((1U << bits) - 1)];
		value >>= bits;
	} while (value);
	return end;
}

static const char *integer_prefix(const struct stp_format_piece *how, stp_s64 value)
{
	if (how->conversion == 'd') {
		if (value < 0)
			return "-";
		if (how->flags & STP_FLAG_PLUS)
			return "+";
		return how->flags & STP_FLAG_SPACE ? " " : "";
	}
	if (how->conversion == 'p')
		return "0x";
	if (!(how->flags & STP_FLAG_ALTERNATE) || how->conversion == 'u')
		return "";
	if (how->conversion == 'o')
		return value ? "0" : "";
	return how->conversion == 'X' ? "0X" : "0x";
}

static void put_integer(struct stp_sink *sink, const struct stp_format_piece *how, stp_s64 value)
{
	char buffer[24];
	char *end = buffer + sizeof(buffer);
	_Bool negative = how->conversion == 'd' && value < 0;
	char *first =
		make_digits(end, negative ? 0 - (stp_u64)value : (stp_u64)value, how->conversion);
	const char *prefix = integer_prefix(how, value);
	stp_s64 digits = end - first;
	stp_s64 length, zeros;

	if (!*prefix && how->width <= digits && how->precision <= digits) {
		stp_put_bytes(sink, first, (stp_size)digits);
		return;
	}
	length = (stp_s64)stp_text_length(prefix, 2) + digits;
	zeros = STP_LARGER(how->precision - digits, 0);
	if ((how->flags & (STP_FLAG_ZERO | STP_FLAG_LEFT)) == STP_FLAG_ZERO)
		zeros = STP_LARGER(zeros, how->width - length);
	pad_before(sink, how, length + zeros);
	stp_put_text(sink, prefix);
	stp_put_repeated(sink, '0', zeros);
	stp_put_bytes(sink, first, (stp_size)digits);
	pad_after(sink, how, length + zeros);
}

stp_size stp_escape_byte(char *to, stp_u8 byte)
{
	if (byte >= ' ' && byte <= '~') {
		to[0] = (char)byte;
		return 1;
	}
	to[0] = '\\';
	if (byte >= '\a' && byte <= '\r') {
		to[1] = "abtnvfr"[byte - '\a'];
		return 2;
	}
	to[1] = (char)('0' + (byte >> 6));
	to[2] = (char)('0' + ((byte >> 3) & 7));
	to[3] = (char)('0' + (byte & 7));
	return STP_LONGEST_ESCAPE;
}

/* With no sink, only measures. */
static stp_s64 put_escaped(struct stp_sink *sink, const char *bytes, stp_size length)
{
	stp_s64 total = 0;

	for (stp_size i = 0; i < length; i++) {
		char escape[STP_LONGEST_ESCAPE];
		stp_size size = stp_escape_byte(escape, (stp_u8)bytes[i]);

		if (sink)
			stp_put_bytes(sink, escape, size);
		total += (stp_s64)size;
	}
	return total;
}

static void put_padded(struct stp_sink *sink, const struct stp_format_piece *how, const char *bytes,
		       stp_size length)
{
	_Bool escapes = how->flags & STP_FLAG_ALTERNATE;
	stp_s64 shown = escapes ? put_escaped(STP_NULL, bytes, length) : (stp_s64)length;

	pad_before(sink, how, shown);
	if (escapes)
		put_escaped(sink, bytes, length);
	else
		stp_put_bytes(sink, bytes, length);
	pad_after(sink, how, shown);
}

static void put_character(struct stp_sink *sink, const struct stp_format_piece *how, char character)
{
	const char escape[] = { '\\', character };

	if (!(how->flags & STP_FLAG_ALTERNATE) || (character != '\\' && character != '\'')) {
		put_padded(sink, how, &character, 1);
		return;
	}
	pad_before(sink, how, sizeof(escape));
	stp_put_bytes(sink, escape, sizeof(escape));
	pad_after(sink, how, sizeof(escape));
}

static void put_binary(struct stp_sink *sink, const struct stp_format_piece *how, stp_s64 value)
{
	int size = how->precision > 0 ? how->precision : how->width;

	if (size != 1 && size != 2 && size != 4)
		size = sizeof(value);
	if (how->precision > 0)
		pad_before(sink, how, size);
	stp_put_bytes(sink, (const char *)&value, (stp_size)size);
	if (how->precision > 0)
		pad_after(sink, how, size);
}

static void put_hexadecimal(struct stp_sink *sink, const char *bytes, stp_size length)
{
	for (stp_size i = 0; i < length; i++) {
		char digits[2] = { '0' };

		make_digits(digits + sizeof(digits), (stp_u8)bytes[i], 'x');
		stp_put_bytes(sink, digits, sizeof(digits));
	}
}

void stp_put_memory_part(struct stp_sink *sink, const struct stp_format_piece *how,
			 const char *bytes, stp_size length)
{
	if (how->conversion == 'M')
		put_hexadecimal(sink, bytes, length);
	else if (how->flags & STP_FLAG_ALTERNATE)
		put_escaped(sink, bytes, length);
	else
		stp_put_bytes(sink, bytes, length);
}

static stp_size string_precision(const struct stp_format_piece *how)
{
	return how->precision >= 0 ? (stp_size)how->precision : (stp_size)STP_NO_LIMIT;
}

_Bool stp_put_field(struct stp_sink *sink, const struct stp_format_piece *how,
		    union stp_value value)
{
	switch (how->conversion) {
	case 's':
		put_padded(sink, how, value.string->text,
			   STP_SMALLER(value.string->length, string_precision(how)));
		return 0;
	case 'c':
		put_character(sink, how, (char)value.number);
		return 1;
	case 'b':
		put_binary(sink, how, value.number);
		return 1;
	default:
		put_integer(sink, how, value.number);
		return 0;
	}
}

char *stp_print_decimal(char *at, stp_s64 value)
{
	stp_u64 rest = (stp_u64)value;
	char *end;

	if (value < 0) {
		*at++ = '-';
		rest = 0 - rest;
	}
	end = at + 1;
	/* No magnitude reaches 10^19, the last power that fits. */
	for (stp_u64 power = 10; power <= rest; power *= 10)
		end++;
	make_digits(end, rest, 'd');
	return end;
}

char *stp_print_field(char *at, const struct stp_format_piece *how, union stp_value value)
{
	struct stp_sink sink = { .at = at, .end = at + STP_DIRECT_PRINT_BYTES };

	stp_put_field(&sink, how, value);
	return sink.at;
}

static stp_u8 flag_of(char character)
{
	static const char flags[] = "-+ #0"; /* In the order of their bits. */

	for (int bit = 0; flags[bit]; bit++) {
		if (flags[bit] == character)
			return (stp_u8)(1U << bit);
	}
	return 0;
}

static stp_s64 take_size(const char **format, __builtin_va_list *arguments)
{
	if (**format != '*')
		return **format >= '0' && **format <= '9' ? stp_parse_number(format, 10) : 0;
	++*format;
	return __builtin_va_arg(*arguments, int);
}

/* `format` is just past the %. Returns the conversion's end. */
static const char *put_c_conversion(struct stp_sink *sink, const char *format,
				    __builtin_va_list *arguments)
{
	struct stp_format_piece how = { .precision = STP_UNSPECIFIED };
	_Bool is_wide = 0;

	for (; flag_of(*format); format++)
		how.flags |= flag_of(*format);
	set_width(&how, take_size(&format, arguments));
	if (*format == '.') {
		format++;
		set_precision(&how, take_size(&format, arguments));
	}
	for (; *format == 'l' || *format == 'L' || *format == 'z' || *format == 'h'; format++)
		is_wide |= *format != 'h';
	how.conversion = (char)(*format == 'i' ? 'd' : *format);

	if (!*format || *format == '%') {
		stp_put_bytes(sink, "%", 1);
	} else if (*format == 's') {
		const char *text = __builtin_va_arg(*arguments, const char *);

		text = text ? text : "<NULL>";
		put_padded(sink, &how, text, stp_text_length(text, string_precision(&how)));
	} else if (*format == 'c') {
		char character = (char)__builtin_va_arg(*arguments, int);

		put_padded(sink, &how, &character, 1);
	} else if (is_wide || *format == 'p') {
		put_integer(sink, &how, __builtin_va_arg(*arguments, stp_s64));
	} else {
		int value = __builtin_va_arg(*arguments, int);

		put_integer(sink, &how,
			    how.conversion == 'd' ? (stp_s64)value : (stp_s64)(stp_u32)value);
	}
	return *format ? format + 1 : format;
}

void stp_put_format_list(struct stp_sink *sink, const char *format, __builtin_va_list arguments)
{
	__builtin_va_list rest;

	__builtin_va_copy(rest, arguments);
	while (*format) {
		if (*format == '%')
			format = put_c_conversion(sink, format + 1, &rest);
		else
			stp_put_bytes(sink, format++, 1);
	}
	__builtin_va_end(rest);
}

void stp_put_format(struct stp_sink *sink, const char *format, ...)
{
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	stp_put_format_list(sink, format, arguments);
	__builtin_va_end(arguments);
}

void stp_string_format(struct stp_string *string, const char *format, ...)
{
	struct stp_sink sink = stp_sink_for_string(string);
	__builtin_va_list arguments;

	__builtin_va_start(arguments, format);
	stp_put_format_list(&sink, format, arguments);
	__builtin_va_end(arguments);
	stp_sink_finish_string(&sink, string);
}
