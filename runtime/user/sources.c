// SPDX-License-Identifier: GPL-2.0
/* The Python frames of the current sample, and the texts that the samplers have sent for them. */
#include <search.h>
#include <stddef.h>

#include "../abi/budget.h"
#include "sampled.h"
#include "user.h"

struct texts {
	stp_u64 number;
	stp_u32 length;
	char bytes[];
};

static void *all_texts; /* A tree of search.h. */
static stp_u64 source_words[STP_DEEPEST_SAMPLE];
static stp_u32 source_levels[STP_DEEPEST_SAMPLE];
static struct stp_source_stack sources = { .levels = source_levels };

static int compare_texts(const void *one, const void *other)
{
	const struct texts *left = one, *right = other;

	return (left->number > right->number) - (left->number < right->number);
}

void stp_add_source_texts(stp_u64 number, const char *texts)
{
	size_t name_bytes = strlen(texts) + 1, file_bytes = strlen(texts + name_bytes) + 1;
	struct texts *kept, **found;

	if (name_bytes > STP_SOURCE_NAME_BYTES || file_bytes > STP_SOURCE_FILE_BYTES)
		return;
	kept = malloc(sizeof(*kept) + name_bytes + file_bytes);
	if (!kept)
		return;
	*kept = (struct texts){ number, (stp_u32)(name_bytes + file_bytes) };
	memcpy((char *)kept + offsetof(struct texts, bytes), texts, kept->length);
	found = tsearch(kept, &all_texts, compare_texts);
	if (!found || *found != kept)
		free(kept);
}

void stp_sources_release(void)
{
	tdestroy(all_texts, free);
}

void stp_forget_source_frames(void)
{
	sources.count = 0;
	sources.is_cut = false;
}

void stp_add_source_frame(stp_u64 word, stp_u32 level)
{
	sources.is_cut =
		sources.count == STP_DEEPEST_SAMPLE || sources.count >= stp_script.limits.backtrace;
	if (sources.is_cut)
		return;
	source_words[sources.count] = word;
	source_levels[sources.count++] = level;
}

struct stp_source_stack stp_source_stack(struct stp_context *c)
{
	(void)c;
	return sources;
}

const struct stp_source_frame *stp_source_frame(struct stp_context *c, stp_u32 index)
{
	static struct stp_source_frame frame;
	const struct texts wanted = { STP_SOURCE_NUMBER_OF(source_words[index]) };
	struct texts **found = tfind(&wanted, &all_texts, compare_texts);

	stp_owe_work(c, STP_COST_OF_SYMBOL);
	frame.line = STP_SOURCE_LINE_OF(source_words[index]);
	frame.length = found ? (*found)->length : 2;
	memcpy(frame.texts, found ? (*found)->bytes : "\0", frame.length);
	return &frame;
}
