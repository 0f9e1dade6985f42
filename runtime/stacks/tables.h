/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that staprun made of one program or library. */
#ifndef STP_STACKS_TABLES_H
#define STP_STACKS_TABLES_H

#include "../abi/image_tables.h"

struct stp_image_tables;

/* Both take the payload of STP_IMAGE_TABLES. The second copies it, for stp_platform_free(). */
_Bool stp_tables_are_whole(const void *payload, stp_size length);
const struct stp_image_tables *stp_tables_create(const void *payload, stp_size length);

/* These give NULL if `tables` is NULL, or has nothing for that offset in the file. */
const struct stp_unwind_row *stp_find_unwind_row(const struct stp_image_tables *tables,
						 stp_u64 place);
const struct stp_symbol_row *stp_find_symbol(const struct stp_image_tables *tables, stp_u64 place);
/* Fills in `function`, with its size, if `place` is in one that has no symbol. */
_Bool stp_find_unnamed_function(const struct stp_image_tables *tables, stp_u64 place,
				struct stp_symbol_row *function);
const struct stp_line_row *stp_find_line(const struct stp_image_tables *tables, stp_u64 place);
/* A name in one of those rows. Name 0 is the image's path. */
const char *stp_image_text(const struct stp_image_tables *tables, stp_u32 name);

#endif
