// SPDX-License-Identifier: GPL-2.0
#include "internal.h"

void stp_string_copy(struct stp_string *to, const struct stp_string *from)
{
	stp_size words = stp_string_words(from);

	for (stp_size i = 0; i < words; i++)
		((stp_word *)to)[i] = ((const stp_word *)from)[i];
}

_Bool stp_string_equal(const struct stp_string *left, const struct stp_string *right)
{
	return stp_same_words(left, right);
}

static stp_u64 word_at(const struct stp_string *string, stp_size position)
{
	stp_u64 word;

	__builtin_memcpy(&word, string->text + position, sizeof(word));
	return word;
}

int stp_string_compare(const struct stp_string *left, const struct stp_string *right)
{
	stp_size shorter = STP_SMALLER(left->length, right->length), i = 0;

	while (i + sizeof(stp_word) <= shorter && word_at(left, i) == word_at(right, i))
		i += sizeof(stp_word);
	while (left->text[i] && left->text[i] == right->text[i])
		i++;
	return (stp_u8)left->text[i] - (stp_u8)right->text[i];
}

void stp_string_append(struct stp_string *string, const struct stp_string *tail)
{
	stp_size added = STP_SMALLER(tail->length, stp_string_limit() - string->length);

	if (stp_unlikely(added < tail->length))
		stp_count_cut();
	__builtin_memcpy(string->text + string->length, tail->text, added);
	stp_string_finish(string, string->length + added);
}

void stp_string_set(struct stp_string *string, const char *text)
{
	stp_size limit = text ? stp_string_limit() : 0;
	stp_size length = 0;

	for (; length < limit && text[length]; length++)
		string->text[length] = text[length];
	if (stp_unlikely(text && text[length]))
		stp_count_cut();
	stp_string_finish(string, length);
}

void stp_string_slice(struct stp_string *result, const struct stp_string *whole, stp_size start,
		      stp_size length)
{
	__builtin_memcpy(result->text, whole->text + start, length);
	stp_string_finish(result, length);
}

stp_size stp_text_length(const char *text, stp_size limit)
{
	stp_size length = 0;

	while (length < limit && text[length])
		length++;
	return length;
}

stp_s64 stp_parse_number(const char **text, stp_s64 base)
{
	const char *at = *text;
	_Bool negative = *at == '-';
	stp_u64 value = 0;

	if (*at == '-' || *at == '+')
		at++;
	if ((base == 0 || base == 16) && at[0] == '0' && (at[1] == 'x' || at[1] == 'X')) {
		base = 16;
		at += 2;
	} else if (base == 0) {
		base = *at == '0' ? 8 : 10;
	}
	for (;; at++) {
		int lower = *at | ('a' - 'A');
		stp_s64 digit = base;

		if (*at >= '0' && *at <= '9')
			digit = *at - '0';
		else if (lower >= 'a' && lower <= 'z')
			digit = lower - 'a' + 10;
		if (digit >= base)
			break;
		value = value * (stp_u64)base + (stp_u64)digit;
		*text = at + 1;
	}
	return (stp_s64)(negative ? 0 - value : value);
}
