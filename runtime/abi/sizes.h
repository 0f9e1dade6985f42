/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes by which the translator lays out memory that generated code writes with no checks. */
#ifndef STP_ABI_SIZES_H
#define STP_ABI_SIZES_H

/* The room that stp_start_print() makes. */
#define STP_DIRECT_PRINT_BYTES 8000
/* What %#s can turn one byte into. */
#define STP_LONGEST_ESCAPE 4
/* Of a struct stp_aggregate, before its buckets. */
#define STP_AGGREGATE_WORDS 7
/* After the buckets, for @percentile: see core/percentiles.c. */
#define STP_PERCENTILE_PAGES 118
#define STP_PERCENTILE_SLOTS 64
#define STP_PERCENTILE_WORDS(own_pages)                                                            \
	(1 + STP_PERCENTILE_PAGES + (own_pages)*STP_PERCENTILE_SLOTS)
/* See shares.h. An element's number, which picks its entry, is one byte. */
#define STP_SHARE_HEADER_BYTES 16
#define STP_MOST_CACHED_SHARES 256
#define STP_CACHE_HEADER_BYTES 32
#define STP_CACHE_ENTRY_HEADER_BYTES 16
#define STP_CACHED_PAGE_BYTES 128
/* See stripes.h. A stripe is a lock and then slots, each of them followed by its keys. */
#define STP_CACHE_LINE_BYTES 64
#define STP_LOCK_BYTES 16
#define STP_SLOT_WORDS 4
#define STP_MILLION 1000000
#define STP_CURSOR_BYTES 64
/* The most stack that a handler or function may take for itself. KASAN doubles it. */
#define STP_LARGEST_FRAME 1024

#endif
