/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between the in-place sampler and a profiler, and the decoder that both ends use. The
 * first seven messages are simpleperf's.
 */
#ifndef STP_ABI_SAMPLER_H
#define STP_ABI_SAMPLER_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "source_frames.h"

enum stp_sampler_message_type {
	STP_START_PROFILING,	   /* Text: the options. */
	STP_START_PROFILING_REPLY, /* Text: "ok" or "error". */
	STP_THREAD_INFO,
	STP_MAP_INFO,
	STP_SAMPLE_INFO,
	STP_END_PROFILING,
	STP_END_PROFILING_REPLY,
	/* Text: why the sampler refuses or stops. Only for a profiler that gave notices=1. */
	STP_SAMPLER_NOTICE = 64,
	/* Only from staprun, which speaks for many programs: the one that the next frames are
	 * about. */
	STP_PROGRAM_INFO,
	/* See source_frames.h. Only for a profiler that gave python=1. */
	STP_SOURCE_INFO,
};

#define STP_SAMPLER_LIBRARY "libspile-sampler.so"
/* The name of a socket, to which each process that loads the library offers itself. */
#define STP_PROFILER_VARIABLE "SPILE_PROFILER"
#define STP_SIGNAL_VARIABLE "SPILE_SAMPLER_SIGNAL"

#define STP_LONGEST_FRAME 65536
#define STP_DEEPEST_SAMPLE 256

/* The length counts this header, but not the padding that rounds a frame up to 8 bytes. */
struct stp_frame_header {
	stp_u32 length;
	stp_u32 type;
};

/* The name follows. */
struct stp_thread_info {
	stp_u64 time;
	stp_u32 tid;
} __attribute__((packed));

/* The path follows. */
struct stp_map_info {
	stp_u64 time;
	stp_u64 start;
	stp_u64 length;
	stp_u64 file_offset;
};

/* The addresses follow, unaligned. */
struct stp_sample_info {
	stp_u64 time;
	stp_u32 tid;
	stp_u32 period;
	stp_u32 address_count;
} __attribute__((packed));

struct stp_end_reply {
	stp_u64 used_cpu_time;
	stp_u64 lost_samples;
};

/* Programs are numbered from 0, in the order in which they first come. */
struct stp_program_info {
	stp_u32 number;
	stp_u32 pid;
};

/* The texts of a struct stp_source_frame follow. */
struct stp_source_info {
	stp_u64 number;
};

struct stp_sampler_message {
	stp_u32 type;
	union {
		struct stp_thread_info thread;
		struct stp_map_info map;
		struct stp_sample_info sample;
		struct stp_end_reply end;
		struct stp_program_info program;
		struct stp_source_info source;
	};
	/* A text with its NUL, or a sample's addresses. Valid until the reader is next filled. */
	const char *rest;
};

/* Starts as zeros. */
struct stp_frame_reader {
	stp_size start, end;
	stp_size padding; /* Still to be skipped. */
	char bytes[STP_LONGEST_FRAME];
};

enum stp_frame_result {
	STP_FRAME_DECODED,
	STP_FRAME_SKIPPED, /* Unknown, or too short for its type. */
	STP_FRAME_AWAITED,
	STP_FRAME_BROKEN, /* Its length is impossible, so no later frame can be found. */
};

static inline stp_size stp_frame_padding(stp_size length)
{
	return -length % 8;
}

/* Where the next bytes go. There is room for at least one after STP_FRAME_AWAITED. */
static inline char *stp_frame_room(struct stp_frame_reader *reader, stp_size *room)
{
	memmove(reader->bytes, reader->bytes + reader->start, reader->end - reader->start);
	reader->end -= reader->start;
	reader->start = 0;
	*room = sizeof(reader->bytes) - reader->end;
	return reader->bytes + reader->end;
}

/* Returns what recv() does. */
static inline ssize_t stp_receive_frames(struct stp_frame_reader *reader, int descriptor)
{
	stp_size room;
	char *at = stp_frame_room(reader, &room);
	ssize_t count = recv(descriptor, at, room, MSG_DONTWAIT);

	if (count > 0)
		reader->end += (stp_size)count;
	return count;
}

static inline bool stp_decode_fields(struct stp_sampler_message *message, const char *data,
				     stp_size length)
{
	stp_size fixed = 0;

	switch (message->type) {
	case STP_START_PROFILING:
	case STP_START_PROFILING_REPLY:
	case STP_SAMPLER_NOTICE:
		break;
	case STP_THREAD_INFO:
		fixed = sizeof(message->thread);
		break;
	case STP_MAP_INFO:
		fixed = sizeof(message->map);
		break;
	case STP_SAMPLE_INFO:
		fixed = sizeof(message->sample);
		break;
	case STP_END_PROFILING:
		return true;
	case STP_END_PROFILING_REPLY:
		fixed = sizeof(message->end);
		break;
	case STP_PROGRAM_INFO:
		fixed = sizeof(message->program);
		break;
	case STP_SOURCE_INFO:
		fixed = sizeof(message->source);
		break;
	default:
		return false;
	}
	if (length < fixed)
		return false;
	memcpy(&message->map, data, fixed); /* The largest of the union. */
	message->rest = data + fixed;
	length -= fixed;
	if (message->type == STP_SAMPLE_INFO)
		return message->sample.address_count &&
		       message->sample.address_count <= length / sizeof(stp_u64);
	if (message->type == STP_SOURCE_INFO)
		return length && !message->rest[length - 1] && memchr(message->rest, 0, length - 1);
	return message->type == STP_END_PROFILING_REPLY || message->type == STP_PROGRAM_INFO ||
	       memchr(message->rest, 0, length);
}

/* A skipped frame's type is still given. */
static inline enum stp_frame_result stp_next_frame(struct stp_frame_reader *reader,
						   struct stp_sampler_message *message)
{
	struct stp_frame_header header;
	const char *data;

	for (; reader->padding && reader->start < reader->end; reader->padding--)
		reader->start++;
	if (reader->end - reader->start < sizeof(header))
		return STP_FRAME_AWAITED;
	memcpy(&header, reader->bytes + reader->start, sizeof(header));
	if (header.length < sizeof(header) || header.length > STP_LONGEST_FRAME)
		return STP_FRAME_BROKEN;
	if (reader->end - reader->start < header.length)
		return STP_FRAME_AWAITED;
	data = reader->bytes + reader->start + sizeof(header);
	reader->start += header.length;
	reader->padding = stp_frame_padding(header.length);
	memset(message, 0, sizeof(*message));
	message->type = header.type;
	return stp_decode_fields(message, data, header.length - sizeof(header)) ? STP_FRAME_DECODED
										: STP_FRAME_SKIPPED;
}

/* Writes a frame whose data is `fixed` and then `rest`. Returns its size, or 0 if it does not fit.
 */
static inline stp_size stp_encode_frame(char *to, stp_size room, stp_u32 type, const void *fixed,
					stp_size fixed_length, const void *rest,
					stp_size rest_length)
{
	stp_size length = sizeof(struct stp_frame_header) + fixed_length + rest_length;
	struct stp_frame_header header = { (stp_u32)length, type };

	if (length + stp_frame_padding(length) > room)
		return 0;
	memcpy(to, &header, sizeof(header));
	memcpy(to + sizeof(header), fixed, fixed_length);
	memcpy(to + sizeof(header) + fixed_length, rest, rest_length);
	memset(to + length, 0, stp_frame_padding(length));
	return length + stp_frame_padding(length);
}

/* In the abstract namespace. The whole structure is the address, NULs and all. */
static inline struct sockaddr_un stp_socket_named(const char *name)
{
	struct sockaddr_un address = { AF_UNIX, "" };

	memcpy(address.sun_path + 1, name, strnlen(name, sizeof(address.sun_path) - 1));
	return address;
}

static inline struct sockaddr_un stp_sampler_socket(pid_t process)
{
	char name[sizeof(struct sockaddr_un)];

	snprintf(name, sizeof(name), "inplace_sampler_server_%d", process);
	return stp_socket_named(name);
}

/* A socket that does not block, or -1. */
static inline int stp_connect_to(struct sockaddr_un address)
{
	int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (descriptor < 0 || !connect(descriptor, (struct sockaddr *)&address, sizeof(address)))
		return descriptor;
	close(descriptor);
	return -1;
}

/* No process, and no user, if the kernel will not say. */
static inline struct ucred stp_peer_of(int descriptor)
{
	struct ucred peer = { 0, (uid_t)-1, (gid_t)-1 };
	socklen_t size = sizeof(peer);

	getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	return peer;
}

/* The kernel looks at a thread's CPU time only on its tick, so no period is shorter than this. */
static inline stp_u64 stp_tick_ns(void)
{
	struct timespec tick = { 0, 10000000 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	return (stp_u64)tick.tv_nsec;
}

#endif
