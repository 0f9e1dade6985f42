/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers in some bits of a word. */
#ifndef STP_BPF_STAND_INS_LINUX_BITFIELD_H
#define STP_BPF_STAND_INS_LINUX_BITFIELD_H

#define FIELD_MAX(mask) ((mask) >> __builtin_ctz(mask))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctz(mask))
#define u32_replace_bits(word, value, mask) (((word) & ~(mask)) | (value) << __builtin_ctz(mask))

#endif
