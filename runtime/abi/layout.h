/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layout tells how to show a structure that is in memory. It is the text to give, with "%%" for a
 * percent sign and "%KindOFFSET,SHIFT,SIZE;" for each field. OFFSET is in bytes. A number has SIZE
 * bits, from bit SHIFT of that byte on. If it is of an enumeration, "%=VALUE,NAME;" follows for
 * each constant, with VALUE as 64 unsigned bits.
 */
#ifndef STP_ABI_LAYOUT_H
#define STP_ABI_LAYOUT_H

enum stp_field_kind {
	STP_FIELD_SIGNED = 'd',
	STP_FIELD_UNSIGNED = 'u',
	STP_FIELD_ADDRESS = 'x',
	STP_FIELD_CHARACTER = 'c',
	STP_FIELD_TEXT_POINTER = 'p', /* Shown as an address if its text cannot be read. */
	STP_FIELD_TEXT_ARRAY = 's',   /* SIZE is in bytes, and 0 if it is not known. */
};

#endif
