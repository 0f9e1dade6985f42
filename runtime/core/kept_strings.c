// SPDX-License-Identifier: GPL-2.0
/*
 * Long strings between a call's entry and its return. A call may never return, so when no place is
 * free one is taken over, and the call that had it gets only the start of its string.
 */
#include "internal.h"

#define PLACE_COUNT 256
/* A place's state is one of these, or the ticket of the call that has it. */
#define FREE 0
#define BUSY 1

struct stp_kept_string {
	stp_u64 ticket; /* 0 if `start` is all there is. */
	stp_word start[];
};

static stp_u64 states[PLACE_COUNT];
static char *places;
static stp_u64 tickets_given;

_Bool stp_kept_strings_create(void)
{
	if (!stp_script.keeps_long_strings)
		return 1;
	places = stp_platform_allocate(PLACE_COUNT * stp_string_bytes());
	if (!places)
		stp_report_error("there is no memory for the strings of @entry");
	return places != STP_NULL;
}

void stp_kept_strings_destroy(void)
{
	stp_platform_free(places);
	places = STP_NULL;
}

static struct stp_string *string_at(stp_size index)
{
	return (struct stp_string *)(places + index * stp_string_bytes());
}

/* Pairs with the releases that end BUSY, in store_whole() and stp_take_kept_string(). */
static _Bool claim(stp_size index, stp_u64 state)
{
	return state != BUSY && __atomic_load_n(&states[index], __ATOMIC_RELAXED) == state &&
	       __atomic_compare_exchange_n(&states[index], &state, BUSY, 0, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* 0 if there is no place. */
static stp_u64 store_whole(const struct stp_string *string)
{
	stp_u64 serial = __atomic_add_fetch(&tickets_given, 1, __ATOMIC_RELAXED);

	for (stp_size tried = 0; tried < 2 * (stp_size)PLACE_COUNT; tried++) {
		stp_size index = (serial + tried) % PLACE_COUNT;
		stp_u64 ticket = serial * PLACE_COUNT + index;
		_Bool takes_over = tried >= PLACE_COUNT;

		if (!claim(index,
			   takes_over ? __atomic_load_n(&states[index], __ATOMIC_RELAXED) : FREE))
			continue;
		stp_string_copy(string_at(index), string);
		/* Pairs with claim(). */
		__atomic_store_n(&states[index], ticket, __ATOMIC_RELEASE);
		return ticket;
	}
	return 0;
}

void stp_keep_string(struct stp_kept_string *kept, const struct stp_string *string)
{
	struct stp_string *start = (struct stp_string *)kept->start;

	kept->ticket = 0;
	if (stp_likely(string->length <= stp_usual_string_limit())) {
		stp_string_copy(start, string);
		return;
	}
	stp_string_slice(start, string, 0, stp_usual_string_limit());
	kept->ticket = store_whole(string);
	if (!kept->ticket)
		stp_count_cut();
}

void stp_take_kept_string(const struct stp_kept_string *kept, struct stp_string *string)
{
	stp_size index = kept->ticket % PLACE_COUNT;

	if (kept->ticket && claim(index, kept->ticket)) {
		stp_string_copy(string, string_at(index));
		/* Pairs with claim(), so that the copy precedes the next string. */
		__atomic_store_n(&states[index], FREE, __ATOMIC_RELEASE);
		return;
	}
	stp_string_copy(string, (const struct stp_string *)kept->start);
	if (kept->ticket)
		stp_count_cut();
}
