// SPDX-License-Identifier: GPL-2.0
/* Doubles to decimal text and back, exactly, by way of large integers. */
#include "floating.h"

#define MOST_DECIMALS 100
#define MOST_DIGITS_READ 40
/* Beyond these powers of ten, any digits come to infinity or 0. */
#define LARGEST_POWER 310
#define SMALLEST_POWER (-370)
#define LIMB_BITS 32
#define LIMBS 56
#define COST_OF_STEP 10

struct big {
	stp_u32 limbs[LIMBS]; /* The lowest first. */
	int count;
	stp_s64 steps;	  /* How many limbs have been worked on. */
	_Bool is_inexact; /* A division has left a remainder. */
};

static void multiply_add(struct big *number, stp_u32 factor, stp_u64 carry)
{
	number->steps += number->count + 1;
	for (int i = 0; i < number->count; i++) {
		carry += (stp_u64)number->limbs[i] * factor;
		number->limbs[i] = (stp_u32)carry;
		carry >>= LIMB_BITS;
	}
	for (; carry; carry >>= LIMB_BITS)
		number->limbs[number->count++] = (stp_u32)carry;
}

static stp_u32 divide_big(struct big *number, stp_u32 divisor)
{
	stp_u64 rest = 0;

	number->steps += number->count + 1;
	for (int i = number->count - 1; i >= 0; i--) {
		rest = rest << LIMB_BITS | number->limbs[i];
		number->limbs[i] = (stp_u32)(rest / divisor);
		rest %= divisor;
	}
	if (number->count && !number->limbs[number->count - 1])
		number->count--;
	number->is_inexact |= rest != 0;
	return (stp_u32)rest;
}

/* Multiplies by base^power, rounding down. */
static void scale(struct big *number, stp_u32 base, int power)
{
	for (int left = power < 0 ? -power : power; left > 0;) {
		stp_u32 factor = 1;

		for (; left > 0 && factor <= ~0U / base; left--)
			factor *= base;
		if (power > 0)
			multiply_add(number, factor, 0);
		else
			divide_big(number, factor);
	}
}

STP_STRING_NATIVE(fp_to_string, stp_s64 value, stp_s64 wanted_decimals)
{
	int decimals = wanted_decimals < 0 ? 0 : (int)STP_SMALLER(wanted_decimals, MOST_DECIMALS);
	struct stp_float a = stp_unpack_float(value);
	struct big number = { .count = 0 };
	char text[LARGEST_POWER + MOST_DECIMALS + sizeof("-.")];
	char *at = text + sizeof(text);
	_Bool is_above_half, is_half;

	if (a.is_nan || a.is_infinite) {
		stp_string_set(result, a.is_nan ? "nan" : a.sign ? "-inf" : "inf");
		return;
	}
	multiply_add(&number, 1, a.digits);
	scale(&number, 10, decimals);
	scale(&number, 2, a.exponent + 1);
	is_above_half = number.is_inexact;
	is_half = divide_big(&number, 2);
	multiply_add(&number, 1, is_half && (is_above_half || number.limbs[0] % 2));

	*--at = '\0';
	for (int place = 0; number.count || place <= decimals; place++) {
		if (place && place == decimals)
			*--at = '.';
		*--at = (char)('0' + divide_big(&number, 10));
	}
	if (a.sign)
		*--at = '-';
	stp_string_set(result, at);
	stp_owe_work(c, number.steps * COST_OF_STEP);
}

static _Bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

/* Steps over a sign. True for a minus. */
static _Bool take_sign(const char **text)
{
	char sign = **text;

	*text += sign == '-' || sign == '+';
	return sign == '-';
}

/* Reads the digits and the point. False if there is no digit. */
static _Bool take_digits(const char **text, struct big *number, int *power)
{
	_Bool has_point = 0, has_digit = 0;
	int kept = 0;

	for (; is_digit(**text) || (**text == '.' && !has_point); ++*text) {
		if (**text == '.') {
			has_point = 1;
			continue;
		}
		has_digit = 1;
		*power -= has_point;
		if (kept < MOST_DIGITS_READ) {
			multiply_add(number, 10, (stp_u64)(**text - '0'));
			kept += number->count > 0;
		} else {
			number->is_inexact |= **text != '0';
			++*power;
		}
	}
	return has_digit;
}

static int take_exponent(const char **text)
{
	const int far_too_large = 1 << 24;
	_Bool is_negative;
	int exponent = 0;

	if (**text != 'e' && **text != 'E')
		return 0;
	++*text;
	is_negative = take_sign(text);
	for (; is_digit(**text); ++*text)
		exponent = STP_SMALLER(exponent * 10 + (**text - '0'), far_too_large);
	return is_negative ? -exponent : exponent;
}

STP_LONG_NATIVE(string_to_fp, const struct stp_string *input)
{
	const char *text = input->text;
	stp_u64 sign = take_sign(&text) ? STP_FP_SIGN : 0;
	struct big number = { .count = 0 };
	int power = 0, room;
	_Bool is_number = take_digits(&text, &number, &power);

	power += take_exponent(&text);
	stp_owe_work(c, (stp_s64)input->length * COST_OF_STEP);
	if (!is_number || *text) {
		stp_fail(c, "string_to_fp() needs a decimal number such as -1.5 or 2e9, not \"%s\"",
			 input->text);
		return 0;
	}
	if (!number.count || power < SMALLEST_POWER)
		return (stp_s64)sign;
	if (power > LARGEST_POWER)
		return (stp_s64)(sign | STP_FP_INFINITY);
	/* Enough binary places that the division by ten leaves a full word. */
	room = 64 + (power < 0 ? -power * 4 : 0);
	scale(&number, 2, room);
	scale(&number, 10, power);
	while (number.count > 2) {
		int places = number.count > 3 ? LIMB_BITS - 1 : 1;

		scale(&number, 2, -places);
		room -= places;
	}
	stp_owe_work(c, number.steps * COST_OF_STEP);
	return stp_pack_float(
		sign, (stp_u64)number.limbs[1] << LIMB_BITS | number.limbs[0] | number.is_inexact,
		-room);
}
