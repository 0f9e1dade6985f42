/* SPDX-License-Identifier: GPL-2.0 */
/* The programs and libraries that a script for BPF has met, as it shares them with its host. */
#ifndef STP_ABI_BPF_IMAGES_H
#define STP_ABI_BPF_IMAGES_H

#include "stack_records.h"

#define STP_BPF_IMAGE_SLOTS 4096
/* An image is in one of this many slots from the one that its key picks. None is ever freed. */
#define STP_BPF_IMAGE_TRIES 64
#define STP_BPF_PATH_BYTES 200

enum stp_bpf_image_state {
	STP_BPF_IMAGE_UNASKED,
	STP_BPF_IMAGE_DESCRIBED, /* A handler is saying where it is. */
	STP_BPF_IMAGE_WANTED,
	STP_BPF_IMAGE_SETTLED,
};

struct stp_bpf_image {
	stp_u64 key;	/* 0 in a free slot. */
	stp_u64 tables; /* The address of a struct stp_image_tables, or 0. */
	stp_u32 state;
	/* Where a handler met it. Generated code starts at its window. */
	stp_s32 process;
	stp_u64 start, end;
	stp_u64 inode;
	/* See struct stp_interpreter_message. */
	stp_s64 python_runtime;
	stp_u32 python_version;
	stp_u8 is_generated;
	stp_u8 failures; /* Of the host, to open it. */
	/* The path is written from its end. If it does not fit, it lacks the first slash. */
	stp_u8 path_start;
	char path[STP_BPF_PATH_BYTES];
};

struct stp_bpf_mapping {
	stp_u64 start, end, file_offset;
	stp_u64 image; /* Its address. */
	stp_s32 process;
};

/* Two rings, so that the other processes cannot push out the target's. */
#define STP_BPF_REMEMBERED 2048

struct stp_bpf_remembered {
	stp_u64 count;
	stp_u16 guesses[2 * STP_BPF_REMEMBERED]; /* By a hash: where a mapping was put. */
	struct stp_bpf_mapping mappings[STP_BPF_REMEMBERED];
};

struct stp_bpf_images {
	stp_u32 are_wanted;
	stp_u32 are_too_many;
	stp_u32 has_python;
	stp_u64 page_bytes;
	struct stp_bpf_remembered of_target, of_others;
	struct stp_bpf_image slots[STP_BPF_IMAGE_SLOTS];
};

static inline stp_u64 stp_bpf_stir(stp_u64 sum, stp_u64 word)
{
	sum = (sum ^ word) * 0x9e3779b97f4a7c15ULL;
	return sum ^ sum >> 32;
}

/* It leaves out the device, on which stat() and the kernel disagree for overlays and btrfs. */
static inline stp_u64 stp_bpf_key_of_file(stp_u64 inode, stp_u64 bytes, stp_u64 seconds,
					  stp_u64 nanoseconds)
{
	stp_u64 sum = stp_bpf_stir(stp_bpf_stir(0, inode), bytes);

	return stp_bpf_stir(stp_bpf_stir(sum, seconds), nanoseconds) | STP_KEY_BIT;
}

/* Finds the key's slot, or takes a free one. NULL if there is neither. */
static inline struct stp_bpf_image *stp_bpf_claim_image(struct stp_bpf_images *images, stp_u64 key)
{
	for (stp_u64 i = 0; i < STP_BPF_IMAGE_TRIES; i++) {
		struct stp_bpf_image *slot = &images->slots[(key + i) % STP_BPF_IMAGE_SLOTS];
		stp_u64 owner = __atomic_load_n(&slot->key, __ATOMIC_RELAXED);

		if (!owner && __atomic_compare_exchange_n(&slot->key, &owner, key, 0,
							  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return slot;
		if (owner == key)
			return slot;
	}
	__atomic_store_n(&images->are_too_many, 1, __ATOMIC_RELAXED);
	return 0;
}

#endif
