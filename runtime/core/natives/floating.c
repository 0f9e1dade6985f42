// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on doubles. */
#include "floating.h"

#define FRACTION_BITS 52
#define BIAS 1023
#define LARGEST_EXPONENT 2047
#define TOP_BIT 62
/* What a word has below a double's 53 bits. */
#define SPARE_BITS 11

static stp_u64 shift_noting_loss(stp_u64 value, int count)
{
	if (count >= 64)
		return value != 0;
	return value >> count | ((value & ((1ULL << count) - 1)) != 0);
}

struct stp_float stp_unpack_float(stp_u64 bits)
{
	int biased = (int)(bits >> FRACTION_BITS & LARGEST_EXPONENT);
	struct stp_float number = { bits & STP_FP_SIGN, bits & ((1ULL << FRACTION_BITS) - 1), 0, 0,
				    0 };
	int shift;

	number.is_nan = biased == LARGEST_EXPONENT && number.digits;
	number.is_infinite = biased == LARGEST_EXPONENT && !number.digits;
	if (biased)
		number.digits |= 1ULL << FRACTION_BITS;
	shift = number.digits ? __builtin_clzll(number.digits) - 1 : TOP_BIT;
	number.digits <<= shift;
	number.exponent = (biased ? biased : 1) - BIAS - FRACTION_BITS - shift;
	return number;
}

stp_s64 stp_pack_float(stp_u64 sign, stp_u64 digits, int exponent)
{
	const stp_u64 half = 1 << (SPARE_BITS - 1);
	stp_u64 rest;
	int shift, biased;

	if (!digits)
		return (stp_s64)sign;
	shift = __builtin_clzll(digits);
	digits <<= shift;
	biased = exponent - shift + 63 + BIAS;
	if (biased >= LARGEST_EXPONENT)
		return (stp_s64)(sign | STP_FP_INFINITY);
	if (biased < 1) {
		digits = shift_noting_loss(digits, 1 - biased);
		biased = 1;
	}
	rest = digits % (2 * half);
	digits >>= SPARE_BITS;
	digits += rest > half || (rest == half && digits % 2);
	/* The leading digit, or a carry out of it, adds to the exponent. */
	return (stp_s64)(sign | (((stp_u64)(biased - 1) << FRACTION_BITS) + digits));
}

static stp_u64 magnitude(stp_s64 bits)
{
	return (stp_u64)bits & ~STP_FP_SIGN;
}

STP_LONG_NATIVE(fp_add, stp_s64 left, stp_s64 right)
{
	_Bool left_is_larger = magnitude(left) >= magnitude(right);
	struct stp_float large = stp_unpack_float(left_is_larger ? left : right);
	struct stp_float small = stp_unpack_float(left_is_larger ? right : left);
	stp_u64 aligned = shift_noting_loss(small.digits, large.exponent - small.exponent);

	if (large.is_nan || (small.is_infinite && large.sign != small.sign))
		return STP_FP_NAN;
	if (large.is_infinite)
		return (stp_s64)(large.sign | STP_FP_INFINITY);
	if (large.sign == small.sign)
		return stp_pack_float(large.sign, large.digits + aligned, large.exponent);
	return stp_pack_float(large.digits == aligned ? 0 : large.sign, large.digits - aligned,
			      large.exponent);
}

STP_LONG_NATIVE(fp_mul, stp_s64 left, stp_s64 right)
{
	struct stp_float a = stp_unpack_float(left), b = stp_unpack_float(right);
	unsigned __int128 product = (unsigned __int128)a.digits * b.digits;

	if (a.is_nan || b.is_nan)
		return STP_FP_NAN;
	if (a.is_infinite || b.is_infinite)
		return (stp_s64)(product ? (a.sign ^ b.sign) | STP_FP_INFINITY : STP_FP_NAN);
	return stp_pack_float(a.sign ^ b.sign, (stp_u64)(product >> 64) | ((stp_u64)product != 0),
			      a.exponent + b.exponent + 64);
}

/* Long division to `steps` binary digits, of which it gives the last 64. `rest` ends up doubled. */
static stp_u64 divide(struct stp_context *c, stp_u64 *rest, stp_u64 divisor, int steps)
{
	stp_u64 quotient = 0;

	stp_owe_work(c, (stp_s64)steps * STP_COST_OF_COMPARISON);
	for (; steps > 0; steps--) {
		_Bool fits = *rest >= divisor;

		quotient = quotient << 1 | fits;
		*rest = (*rest - (fits ? divisor : 0)) << 1;
	}
	return quotient;
}

STP_LONG_NATIVE(fp_div, stp_s64 dividend, stp_s64 divisor)
{
	struct stp_float a = stp_unpack_float(dividend), b = stp_unpack_float(divisor);
	stp_u64 sign = a.sign ^ b.sign, quotient;

	if (a.is_nan || b.is_nan || (a.is_infinite && b.is_infinite) || (!a.digits && !b.digits))
		return STP_FP_NAN;
	if (a.is_infinite || !b.digits)
		return (stp_s64)(sign | STP_FP_INFINITY);
	if (b.is_infinite)
		return (stp_s64)sign;
	quotient = divide(c, &a.digits, b.digits, TOP_BIT + 1);
	return stp_pack_float(sign, quotient | (a.digits != 0), a.exponent - b.exponent - TOP_BIT);
}

STP_LONG_NATIVE(fp_rem, stp_s64 dividend, stp_s64 divisor)
{
	struct stp_float a = stp_unpack_float(dividend), b = stp_unpack_float(divisor);
	stp_u64 quotient;

	if (a.is_nan || b.is_nan || a.is_infinite || !b.digits)
		return STP_FP_NAN;
	if (b.is_infinite || !a.digits || a.exponent < b.exponent - 1)
		return dividend;
	/* From here, a.digits is twice the remainder, on the divisor's scale. */
	quotient = divide(c, &a.digits, b.digits, a.exponent - b.exponent + 1);
	if (a.digits > b.digits || (a.digits == b.digits && quotient % 2))
		return stp_pack_float(a.sign ^ STP_FP_SIGN, 2 * b.digits - a.digits,
				      b.exponent - 1);
	return stp_pack_float(a.sign, a.digits, b.exponent - 1);
}

STP_LONG_NATIVE(fp_sqrt, stp_s64 value)
{
	struct stp_float a = stp_unpack_float(value);
	int is_odd = a.exponent & 1;
	unsigned __int128 square = (unsigned __int128)(a.digits << is_odd) << TOP_BIT;
	stp_u64 root = 0;

	if (a.is_nan || (a.sign && a.digits))
		return STP_FP_NAN;
	if (a.is_infinite || !a.digits)
		return value;
	stp_owe_work(c, (stp_s64)TOP_BIT * STP_COST_OF_COMPARISON);
	for (stp_u64 bit = 1ULL << TOP_BIT; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	return stp_pack_float(0, root | ((unsigned __int128)root * root != square),
			      (a.exponent - is_odd - TOP_BIT) / 2);
}

STP_LONG_NATIVE(long_to_fp, stp_s64 value)
{
	return stp_pack_float((stp_u64)value & STP_FP_SIGN,
			      value < 0 ? 0 - (stp_u64)value : (stp_u64)value, 0);
}

STP_LONG_NATIVE(fp32_to_fp64, stp_s64 single)
{
	const int fraction_bits = 23, bias = 127, largest_exponent = 255;
	stp_u64 sign = (stp_u64)single << 32 & STP_FP_SIGN;
	stp_u64 digits = (stp_u64)single % (1U << fraction_bits);
	int biased = (int)(single >> fraction_bits & largest_exponent);

	if (biased == largest_exponent)
		return (stp_s64)(digits ? STP_FP_NAN : sign | STP_FP_INFINITY);
	return stp_pack_float(sign, digits | (biased ? 1U << fraction_bits : 0),
			      (biased ? biased : 1) - bias - fraction_bits);
}

/* For a write to a variable of type float. It rounds to the nearest. */
STP_LONG_NATIVE(__fp64_to_fp32, stp_s64 value)
{
	const int fraction_bits = 23, bias = 127, spare_bits = TOP_BIT - fraction_bits;
	const stp_u64 infinity = 0x7f800000, half = 1ULL << (spare_bits - 1);
	struct stp_float number = stp_unpack_float((stp_u64)value);
	stp_u64 sign = number.sign >> 32, digits = number.digits, rest;
	int biased = number.exponent + TOP_BIT + bias;

	if (number.is_nan)
		return (stp_s64)(infinity | 1U << (fraction_bits - 1));
	if (number.is_infinite || biased > 2 * bias)
		return (stp_s64)(sign | infinity);
	if (biased < 1) {
		digits = shift_noting_loss(digits, 1 - biased);
		biased = 1;
	}
	rest = digits % (2 * half);
	digits >>= spare_bits;
	digits += rest > half || (rest == half && digits % 2);
	return (stp_s64)(sign | (((stp_u64)(biased - 1) << fraction_bits) + digits));
}

enum rounding {
	TO_EVEN,
	TO_ZERO,
	DOWN,
	UP,
	AWAY_FROM_ZERO,
	TO_ODD = 6
};

STP_LONG_NATIVE(__fp_to_long, stp_s64 value, stp_s64 mode)
{
	const stp_u64 half = 2;
	struct stp_float a = stp_unpack_float(value);
	stp_u64 whole = a.digits, quarters = 0;

	if (a.exponent > 0) {
		if (a.sign && a.exponent == 1 && a.digits == 1ULL << TOP_BIT)
			return (stp_s64)STP_FP_SIGN;
		stp_fail(c, "fp_to_long() was given a number that does not fit in a long");
		return 0;
	}
	if (a.exponent <= -2) {
		whole = shift_noting_loss(a.digits, -a.exponent - 2);
		quarters = whole % 4;
		whole /= 4;
	} else {
		whole >>= -a.exponent;
	}
	if (mode == TO_EVEN)
		whole += quarters > half || (quarters == half && whole % 2);
	else if (mode == AWAY_FROM_ZERO)
		whole += quarters >= half;
	else if (mode == TO_ODD)
		whole |= quarters != 0;
	else if (mode == (a.sign ? DOWN : UP))
		whole += quarters != 0;
	return a.sign ? -(stp_s64)whole : (stp_s64)whole;
}
