/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk up one thread's Python frames, for the kernel and the sampler. It trusts nothing that it
 * reads, and takes a bounded number of steps.
 */
#ifndef STP_STACKS_PYTHON_WALK_H
#define STP_STACKS_PYTHON_WALK_H

#include "../abi/python_layouts.h"
#include "../abi/source_frames.h"

struct stp_python_walk {
	const struct stp_python_layout *layout;
	stp_u64 frame; /* The next one. 0 at the end. */
	/* An address on the C stack, in the frame of the native function that is running that. */
	stp_u64 anchor;
	stp_u32 steps_left;
};

struct stp_python_frame {
	stp_u64 code, instruction;
};

/* The kernel and the sampler each define this. */
bool stp_python_load(struct stp_python_walk *walk, void *to, stp_u64 from, stp_size bytes);

/* 0 if it cannot be read. */
static inline stp_u64 stp_python_number(struct stp_python_walk *walk, stp_u64 object,
					stp_u16 offset, stp_size bytes)
{
	stp_u64 number = 0;

	if (!object || offset == STP_PYTHON_LACKS)
		return 0;
	return stp_python_load(walk, &number, object + offset, bytes) ? number : 0;
}

static inline stp_u64 stp_python_word(struct stp_python_walk *walk, stp_u64 object, stp_u16 offset)
{
	return stp_python_number(walk, object, offset, sizeof(stp_u64));
}

static inline bool stp_python_is_shim(struct stp_python_walk *walk, stp_u64 frame)
{
	return walk->layout->owner_of_shim != STP_PYTHON_LACKS &&
	       stp_python_number(walk, frame, walk->layout->frame_owner, 1) ==
		       walk->layout->owner_of_shim;
}

/* A shim lies on the C stack, and follows the frames that one native call is running. */
static inline void stp_python_pass_shims(struct stp_python_walk *walk)
{
	const stp_u16 previous = walk->layout->frame_previous;
	stp_u32 looks_left = walk->steps_left;

	while (walk->steps_left && stp_python_is_shim(walk, walk->frame)) {
		walk->frame = stp_python_word(walk, walk->frame, previous);
		walk->steps_left--;
	}
	walk->anchor = walk->frame;
	while (looks_left && walk->anchor && !stp_python_is_shim(walk, walk->anchor)) {
		walk->anchor = stp_python_word(walk, walk->anchor, previous);
		looks_left--;
	}
	/* The walk will end before it gets there. */
	if (!looks_left)
		walk->anchor = 0;
}

/* `thread` is a PyThreadState. Shims take steps too, so allow two for each frame. */
static inline void stp_python_start(struct stp_python_walk *walk, stp_u64 thread, stp_u32 steps)
{
	const struct stp_python_layout *layout = walk->layout;

	walk->steps_left = steps;
	if (layout->thread_c_frame == STP_PYTHON_LACKS) {
		walk->frame = stp_python_word(walk, thread, layout->thread_frame);
		stp_python_pass_shims(walk);
	} else {
		walk->anchor = stp_python_word(walk, thread, layout->thread_c_frame);
		walk->frame = stp_python_word(walk, walk->anchor, layout->c_frame_frame);
	}
}

static inline bool stp_python_has_more(const struct stp_python_walk *walk)
{
	return walk->frame && walk->steps_left;
}

static inline struct stp_python_frame stp_python_take(struct stp_python_walk *walk)
{
	const struct stp_python_layout *layout = walk->layout;
	const stp_u64 frame = walk->frame;
	const struct stp_python_frame taken = {
		stp_python_word(walk, frame, layout->frame_code),
		stp_python_word(walk, frame, layout->frame_instruction),
	};

	walk->steps_left--;
	walk->frame = stp_python_word(walk, frame, layout->frame_previous);
	if (stp_python_number(walk, frame, layout->frame_is_entry, 1))
		walk->anchor = stp_python_word(walk, walk->anchor, layout->c_frame_previous);
	else if (walk->frame && walk->frame == walk->anchor)
		stp_python_pass_shims(walk);
	return taken;
}

/* Names */

/* Returns the length, at most 4. Control characters, which a terminal would obey, become '?'. */
static inline stp_size stp_python_put_character(char *to, stp_u32 character)
{
	const bool is_control = character < ' ' || (character >= 0x7f && character < 0xa0);
	const bool is_invalid = character > 0x10ffff || (character >= 0xd800 && character < 0xe000);
	stp_size length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

	if (character < 0x80 || is_control || is_invalid) {
		*to = (char)(is_control || is_invalid ? '?' : character);
		return 1;
	}
	for (stp_size i = length - 1; i > 0; i--, character >>= 6)
		to[i] = (char)(0x80 | (character & 0x3f));
	to[0] = (char)(0xf00 >> length | character);
	return length;
}

/*
 * Writes a str as UTF-8 with a NUL, and returns its length; 0 if it is none. Of a long one, it
 * keeps the end, after "...".
 */
static inline stp_size stp_python_text(struct stp_python_walk *walk, stp_u64 text, char *to,
				       stp_size room)
{
	const struct stp_python_layout *layout = walk->layout;
	const stp_u32 state = (stp_u32)stp_python_number(walk, text, layout->text_state, 1);
	const bool is_ascii = state & STP_PYTHON_TEXT_IS_ASCII;
	const stp_size width = STP_PYTHON_TEXT_WIDTH(state);
	const stp_size most = (room - sizeof("...")) / (is_ascii ? 1 : width == 4 ? 4 : width + 1);
	stp_u64 left = stp_python_word(walk, text, layout->text_length);
	stp_u64 from = text + (is_ascii ? layout->text_of_ascii : layout->text_of_other);
	stp_size length = 0;
	stp_u8 piece[64];

	*to = '\0';
	if (!(state & STP_PYTHON_TEXT_IS_COMPACT) ||
	    (width != 1 && (is_ascii || (width != 2 && width != 4))))
		return 0;
	for (; left > most && length < sizeof("...") - 1; length++)
		to[length] = '.';
	if (left > most) {
		from += (left - most) * width;
		left = most;
	}
	while (left) {
		const stp_size bytes = left * width < sizeof(piece) ? left * width : sizeof(piece);

		if (!stp_python_load(walk, piece, from, bytes))
			break;
		for (stp_size at = 0; at < bytes; at += width) {
			stp_u32 character = 0;

			for (stp_size i = 0; i < width; i++)
				character |= (stp_u32)piece[at + i] << 8 * i;
			length += stp_python_put_character(
				to + length, is_ascii && character > 0x7f ? 0 : character);
		}
		from += bytes;
		left -= bytes / width;
	}
	length = left ? 0 : length;
	to[length] = '\0';
	return length;
}

/* Lines, in the form of CPython's InternalDocs/locations.md */

#define STP_PYTHON_LONGEST_LINE_TABLE 32768U

struct stp_python_bytes {
	stp_u64 from, left;
	stp_u32 at, count;
	stp_u8 piece[64];
};

/* -1 at the end. */
static inline int stp_python_byte(struct stp_python_walk *walk, struct stp_python_bytes *bytes)
{
	if (bytes->at == bytes->count) {
		bytes->at = 0;
		bytes->count = bytes->left < sizeof(bytes->piece) ? (stp_u32)bytes->left
								  : (stp_u32)sizeof(bytes->piece);
		if (!bytes->count ||
		    !stp_python_load(walk, bytes->piece, bytes->from, bytes->count)) {
			bytes->left = bytes->count = 0;
			return -1;
		}
		bytes->from += bytes->count;
		bytes->left -= bytes->count;
	}
	return bytes->piece[bytes->at++];
}

static inline stp_u32 stp_python_line_change(struct stp_python_walk *walk,
					     struct stp_python_bytes *bytes, stp_u32 form)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_PLACE = 15
	};
	stp_u32 number = 0;
	int byte = 0x40;

	if (form <= SAME_LINE || form == NO_PLACE)
		return 0;
	if (form <= TWO_LINES_ON)
		return form - SAME_LINE;
	for (int shift = 0; shift < 32 && byte >= 0 && byte & 0x40; shift += 6) {
		byte = stp_python_byte(walk, bytes);
		number |= ((stp_u32)byte & 0x3f) << shift;
	}
	return number & 1 ? 0 - (number >> 1) : number >> 1;
}

/* 0 if it is not known. */
static inline stp_u32 stp_python_line(struct stp_python_walk *walk, struct stp_python_frame frame)
{
	const struct stp_python_layout *layout = walk->layout;
	const stp_u64 table = stp_python_word(walk, frame.code, layout->code_lines);
	stp_s64 ahead = (stp_s64)(frame.instruction - frame.code - layout->code_instructions);
	stp_u32 line = (stp_u32)stp_python_number(walk, frame.code, layout->code_first_line, 4);
	struct stp_python_bytes bytes;

	bytes.from = table + layout->bytes_data;
	bytes.left = stp_python_word(walk, table, layout->bytes_length);
	bytes.at = bytes.count = 0;
	if (bytes.left > STP_PYTHON_LONGEST_LINE_TABLE)
		bytes.left = STP_PYTHON_LONGEST_LINE_TABLE;
	while (ahead >= 0) {
		const int byte = stp_python_byte(walk, &bytes);

		if (byte < 0)
			return 0;
		/* Only an entry's first byte has its top bit set. */
		if (!(byte & 0x80))
			continue;
		line += stp_python_line_change(walk, &bytes, (stp_u32)byte >> 3 & 0xf);
		ahead -= ((stp_s64)(byte & 7) + 1) * 2;
	}
	return line;
}

static inline void stp_python_describe(struct stp_python_walk *walk, struct stp_python_frame frame,
				       struct stp_source_frame *source)
{
	const stp_u64 name = stp_python_word(walk, frame.code, walk->layout->code_name);
	const stp_u64 file = stp_python_word(walk, frame.code, walk->layout->code_file);
	char *at = source->texts;

	at += stp_python_text(walk, name, at, STP_SOURCE_NAME_BYTES) + 1;
	at += stp_python_text(walk, file, at, STP_SOURCE_FILE_BYTES) + 1;
	source->length = (stp_u32)(at - source->texts);
	source->line = *source->texts ? stp_python_line(walk, frame) : 0;
}

#endif
