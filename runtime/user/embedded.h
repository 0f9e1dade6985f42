/* SPDX-License-Identifier: GPL-2.0 */
/* What embedded C starts with in a process: the C library, and the kernel's commonest short names.
 */
#ifndef STP_USER_EMBEDDED_H
#define STP_USER_EMBEDDED_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../abi/context.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef stp_u64 u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef stp_s64 s64;

static struct stp_context *stp_embedded_context;
#define STP_EMBEDDED_CONTEXT stp_embedded_context

/* A process's handlers have no registers. */
static inline void stp_embedded_fill_context(struct stp_context *c)
{
	c->user_mode_p = 1;
}

#endif
