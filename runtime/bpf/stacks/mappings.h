/* SPDX-License-Identifier: GPL-2.0 */
/* Which program or library holds an address of user space. */
#ifndef STP_BPF_STACKS_MAPPINGS_H
#define STP_BPF_STACKS_MAPPINGS_H

#include "space.h"

/* The host sets it, if the script has a use for images. */
extern struct stp_bpf_images *stp_bpf_host_images;

/* The current process's mm_struct, or 0. From here on the hit is about that process. */
stp_u64 stp_memory_of_hit(struct stp_context *c);
/* In the current process. NULL if it is in no image. Valid until the next call. */
const struct stp_bpf_mapping *stp_find_mapping(struct stp_context *c, unsigned long address);

/* images.c. These two ask the host for what is new, and give NULL if there is no room. */
struct stp_bpf_image *stp_image_of_file(stp_u64 file, stp_u64 start, stp_u64 end);
struct stp_bpf_image *stp_generated_image(stp_u64 window_start);

static inline const struct stp_bpf_image *stp_image_in(const struct stp_bpf_mapping *mapping)
{
	return (const void *)mapping->image;
}

/* NULL until they come. What they hold is reached through this, and so comes with it. */
static inline const struct stp_image_tables *stp_tables_of(const struct stp_bpf_image *image)
{
	return (const void *)__atomic_load_n(&image->tables, __ATOMIC_RELAXED);
}

static inline bool stp_mapping_holds(const struct stp_bpf_mapping *mapping, unsigned long address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

static inline stp_u64 stp_place_in(const struct stp_bpf_mapping *mapping, unsigned long address)
{
	return address - mapping->start + mapping->file_offset;
}

#endif
