// SPDX-License-Identifier: GPL-2.0
#include "tables.h"
#include "../core/platform.h"

/* staprun/bpf/images.cpp lays one out too. */
struct stp_image_tables {
	const struct stp_unwind_row *unwind;
	const struct stp_symbol_row *symbols;
	const struct stp_line_row *lines;
	const char *text;
	struct stp_tables_message counts; /* The rest of the message follows. */
};

/* Lookups check every index and offset that they follow, so only the sizes need be right here. */
_Bool stp_tables_are_whole(const void *payload, stp_size length)
{
	const struct stp_tables_message *counts = payload;

	return length > sizeof(*counts) && counts->text_bytes &&
	       length == sizeof(*counts) + counts->unwind_rows * sizeof(struct stp_unwind_row) +
				 counts->symbol_rows * sizeof(struct stp_symbol_row) +
				 counts->line_rows * sizeof(struct stp_line_row) +
				 counts->text_bytes &&
	       !((const char *)payload)[length - 1];
}

const struct stp_image_tables *stp_tables_create(const void *payload, stp_size length)
{
	struct stp_image_tables *tables = stp_platform_allocate(sizeof(*tables) + length);

	if (!tables)
		return STP_NULL;
	__builtin_memcpy((char *)tables + __builtin_offsetof(struct stp_image_tables, counts),
			 payload, length);
	tables->unwind = (const void *)(&tables->counts + 1);
	tables->symbols = (const void *)(tables->unwind + tables->counts.unwind_rows);
	tables->lines = (const void *)(tables->symbols + tables->counts.symbol_rows);
	tables->text = (const void *)(tables->lines + tables->counts.line_rows);
	return tables;
}

/* The last row at or before `place`. Every kind of row starts with its place. */
static const void *search(const void *rows, stp_u32 count, stp_size row_bytes, stp_u64 place)
{
	stp_u32 low = 0, high = count;

	while (low < high) {
		stp_u32 middle = low + (high - low) / 2;

		if (*(const stp_u32 *)(rows + middle * row_bytes) <= place)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? rows + (low - 1) * row_bytes : STP_NULL;
}

/* Where a search lately ended. A guess is checked, so it may be stale or another table's. */
static stp_u32 row_guesses[4096];

const struct stp_unwind_row *stp_find_unwind_row(const struct stp_image_tables *tables,
						 stp_u64 place)
{
	stp_u32 *guess = &row_guesses[place % (sizeof(row_guesses) / sizeof(*row_guesses))];
	stp_u32 index = __atomic_load_n(guess, __ATOMIC_RELAXED);
	const struct stp_unwind_row *row;

	if (!tables)
		return STP_NULL;
	row = index + 1ULL < tables->counts.unwind_rows ? &tables->unwind[index] : STP_NULL;
	if (!row || place < row[0].place || place >= row[1].place) {
		row = search(tables->unwind, tables->counts.unwind_rows, sizeof(*row), place);
		if (row)
			__atomic_store_n(guess, (stp_u32)(row - tables->unwind), __ATOMIC_RELAXED);
	}
	return row && row->rule != STP_UNWIND_UNKNOWN ? row : STP_NULL;
}

const struct stp_symbol_row *stp_find_symbol(const struct stp_image_tables *tables, stp_u64 place)
{
	const struct stp_symbol_row *row =
		tables ? search(tables->symbols, tables->counts.symbol_rows, sizeof(*row), place)
		       : STP_NULL;

	return row && place - row->place < row->size ? row : STP_NULL;
}

_Bool stp_find_unnamed_function(const struct stp_image_tables *tables, stp_u64 place,
				struct stp_symbol_row *function)
{
	const struct stp_symbol_row *row =
		tables ? search(tables->symbols, tables->counts.symbol_rows, sizeof(*row), place)
		       : STP_NULL;

	if (!row || row->size || row + 1 == tables->symbols + tables->counts.symbol_rows ||
	    !*stp_image_text(tables, row->name))
		return 0;
	*function = *row;
	function->size = row[1].place - row->place;
	return 1;
}

const struct stp_line_row *stp_find_line(const struct stp_image_tables *tables, stp_u64 place)
{
	const struct stp_line_row *row =
		tables ? search(tables->lines, tables->counts.line_rows, sizeof(*row), place)
		       : STP_NULL;

	return row && row->line ? row : STP_NULL;
}

const char *stp_image_text(const struct stp_image_tables *tables, stp_u32 name)
{
	return name < tables->counts.text_bytes ? tables->text + name : "";
}
