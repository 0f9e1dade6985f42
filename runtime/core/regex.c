// SPDX-License-Identifier: GPL-2.0
/*
 * Runs all the paths through a regular expression side by side, at most one at each instruction,
 * so the time is the text's length times the expression's, whatever either holds.
 */
#include "internal.h"

#define UNSET (~0U)

/* In order of priority. Each is its instruction, then its slots: the bounds of its groups. */
struct threads {
	stp_u32 *words;
	stp_u32 count;
};

/* A branch still to follow or, if `slot` is set, a slot's earlier value to put back. */
struct pending {
	stp_u32 slot;
	stp_u32 value;
};

struct stp_matcher {
	struct stp_string *subject; /* Of the last match. */
	stp_u32 *matched;
	stp_u32 matched_groups;

	stp_u32 *slots; /* Of the path being followed. */
	stp_u32 *
		reached_at; /* For each instruction, the last position at which a path got there. */
	struct pending *pending;
	struct threads lists[2];
};

static stp_size most_slots(void)
{
	return 2 * (stp_size)stp_script.regex_groups;
}

static stp_size list_words(void)
{
	return stp_script.regex_instructions * (1 + most_slots());
}

stp_size stp_matcher_bytes(void)
{
	stp_size instructions = stp_script.regex_instructions;

	return sizeof(struct stp_matcher) + stp_string_bytes() +
	       (instructions + 1) * sizeof(struct pending) +
	       (2 * most_slots() + instructions + 2 * list_words()) * sizeof(stp_u32);
}

void stp_matcher_prepare(struct stp_matcher *matcher)
{
	matcher->subject = (struct stp_string *)(matcher + 1);
	matcher->pending = (struct pending *)((char *)matcher->subject + stp_string_bytes());
	matcher->matched = (stp_u32 *)(matcher->pending + stp_script.regex_instructions + 1);
	matcher->slots = matcher->matched + most_slots();
	matcher->reached_at = matcher->slots + most_slots();
	matcher->lists[0].words = matcher->reached_at + stp_script.regex_instructions;
	matcher->lists[1].words = matcher->lists[0].words + list_words();
}

struct search {
	struct stp_matcher *matcher;
	const struct stp_regex *regex;
	const struct stp_string *subject;
	stp_u32 slot_count;
	stp_u32 pending_count;
	stp_s64 steps, copies; /* Since they were last paid for. */
	_Bool found;
};

static void copy_slots(struct search *search, stp_u32 *to, const stp_u32 *from)
{
	search->copies++;
	for (stp_u32 i = 0; i < search->slot_count; i++)
		to[i] = from[i];
}

static stp_u32 *thread_at(const struct search *search, const struct threads *list, stp_u32 index)
{
	return list->words + (stp_size)index * (1 + search->slot_count);
}

static void postpone(struct search *search, stp_u32 slot, stp_u32 value)
{
	search->matcher->pending[search->pending_count++] = (struct pending){ slot, value };
}

static void note_match(struct search *search)
{
	stp_u32 *slots = search->matcher->slots;
	stp_u32 *best = search->matcher->matched;

	if (!search->found || slots[0] < best[0] || (slots[0] == best[0] && slots[1] > best[1]))
		copy_slots(search, best, slots);
	search->found = 1;
}

/* Follows one path until it needs a byte or ends. */
static void follow(struct search *search, struct threads *list, stp_u32 at, stp_u32 position)
{
	struct stp_matcher *matcher = search->matcher;

	while (matcher->reached_at[at] != position) {
		const struct stp_regex_instruction *step = &search->regex->instructions[at];
		stp_u32 *thread;

		search->steps++;
		matcher->reached_at[at++] = position;
		switch (step->op) {
		case STP_REGEX_SPLIT:
			postpone(search, UNSET, step->second);
			at = step->first;
			break;
		case STP_REGEX_JUMP:
			at = step->first;
			break;
		case STP_REGEX_SAVE:
			postpone(search, step->first, matcher->slots[step->first]);
			matcher->slots[step->first] = position;
			break;
		case STP_REGEX_AT_START:
		case STP_REGEX_AT_END:
			if (position !=
			    (step->op == STP_REGEX_AT_END ? search->subject->length : 0))
				return;
			break;
		case STP_REGEX_MATCH:
			note_match(search);
			return;
		default:
			thread = thread_at(search, list, list->count++);
			thread[0] = at - 1;
			copy_slots(search, thread + 1, matcher->slots);
			return;
		}
	}
}

/* Adds to `list` every thread that can be reached from `at`, starting with the matcher's slots. */
static void add_threads(struct search *search, struct threads *list, stp_u32 at, stp_u32 position)
{
	follow(search, list, at, position);
	while (search->pending_count) {
		struct pending next = search->matcher->pending[--search->pending_count];

		if (next.slot == UNSET)
			follow(search, list, next.value, position);
		else
			search->matcher->slots[next.slot] = next.value;
	}
}

static void take_byte(struct search *search, const struct threads *from, struct threads *to,
		      stp_u32 position)
{
	stp_u8 byte = (stp_u8)search->subject->text[position];

	to->count = 0;
	for (stp_u32 i = 0; i < from->count; i++) {
		const stp_u32 *thread = thread_at(search, from, i);
		stp_u16 set = search->regex->instructions[thread[0]].first;

		if (!stp_is_in_set(&search->regex->sets[set], byte))
			continue;
		copy_slots(search, search->matcher->slots, thread + 1);
		add_threads(search, to, thread[0] + 1, position + 1);
	}
}

static _Bool pay(struct stp_context *c, struct search *search)
{
	stp_s64 work = search->steps * STP_COST_OF_REGEX_STEP +
		       search->copies * search->slot_count * STP_COST_OF_REGEX_SLOT;

	search->steps = search->copies = 0;
	return stp_spend_work(c, work);
}

_Bool stp_regex_match(struct stp_context *c, const struct stp_regex *regex,
		      const struct stp_string *subject)
{
	struct stp_matcher *matcher = c->matcher;
	struct search search = { matcher, regex, subject, 2 * regex->group_count };

	stp_owe_work(c, regex->instruction_count);
	for (stp_u32 i = 0; i < regex->instruction_count; i++)
		matcher->reached_at[i] = UNSET;
	matcher->lists[0].count = 0;
	for (stp_u32 position = 0;; position++) {
		struct threads *current = &matcher->lists[position % 2];

		if (!search.found) {
			for (stp_u32 i = 0; i < search.slot_count; i++)
				matcher->slots[i] = UNSET;
			search.copies++;
			add_threads(&search, current, 0, position);
		}
		if (!pay(c, &search))
			return 0;
		if (position == subject->length || (search.found && !current->count))
			break;
		take_byte(&search, current, &matcher->lists[(position + 1) % 2], position);
	}

	c->cached &= ~STP_CACHED_MATCH;
	if (search.found) {
		c->cached |= STP_CACHED_MATCH;
		matcher->matched_groups = regex->group_count;
		stp_string_copy(matcher->subject, subject);
		stp_owe_work(c, (stp_s64)stp_string_words(subject));
	}
	return search.found;
}

STP_LONG_NATIVE(ngroups)
{
	if (c->cached & STP_CACHED_MATCH)
		return c->matcher->matched_groups;
	stp_fail(c, "there are no groups: the last =~ in this handler did not match");
	return 0;
}

STP_STRING_NATIVE(matched, stp_s64 group)
{
	stp_s64 groups = stp_fn_ngroups(c);
	const stp_u32 *bounds;

	stp_string_clear(result);
	if (c->last_error)
		return;
	if (group < 0 || group >= groups) {
		stp_fail(c, "there is no group %lld: the last match has 0 to %lld", group,
			 groups - 1);
		return;
	}
	bounds = c->matcher->matched + 2 * group;
	if (bounds[1] != UNSET && bounds[0] <= bounds[1])
		stp_string_slice(result, c->matcher->subject, bounds[0], bounds[1] - bounds[0]);
}
