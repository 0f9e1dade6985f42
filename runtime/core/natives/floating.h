/* SPDX-License-Identifier: GPL-2.0 */
/* IEEE 754 doubles in integer arithmetic, since a handler may not touch the vector registers. */
#ifndef STP_CORE_NATIVES_FLOATING_H
#define STP_CORE_NATIVES_FLOATING_H

#include "../internal.h"

#define STP_FP_SIGN (1ULL << 63)
#define STP_FP_INFINITY 0x7ff0000000000000ULL
#define STP_FP_NAN 0x7ff8000000000000ULL

/* A finite number is digits * 2^exponent. Unless it is 0, the top bit of `digits` is bit 62. */
struct stp_float {
	stp_u64 sign; /* STP_FP_SIGN or 0. */
	stp_u64 digits;
	int exponent;
	_Bool is_infinite, is_nan;
};

struct stp_float stp_unpack_float(stp_u64 bits);
/* Rounds to the nearest, and a tie to even. Anything lost below `digits` must be noted in its bit
 * 0. */
stp_s64 stp_pack_float(stp_u64 sign, stp_u64 digits, int exponent);

#endif
