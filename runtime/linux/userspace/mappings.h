/* SPDX-License-Identifier: GPL-2.0 */
/* Which image is at an address of a user process. */
#ifndef STP_LINUX_MAPPINGS_H
#define STP_LINUX_MAPPINGS_H

#include "../family.h"
#include "images.h"

struct stp_thread;

struct stp_mapping {
	unsigned long start, end;
	u64 file_offset;
	struct stp_image *image;
};

static inline bool stp_mapping_holds(const struct stp_mapping *mapping, unsigned long address)
{
	return address >= mapping->start && address < mapping->end;
}

static inline u64 stp_place_in(const struct stp_mapping *mapping, unsigned long address)
{
	return address - mapping->start + mapping->file_offset;
}

int stp_mappings_create(void);
void stp_mappings_destroy(void);

/* For handlers. Both leave `mapping` alone if it holds the address already. */

/* In the current process. What it finds is remembered beyond the process's life. */
bool stp_find_mapping(struct stp_context *c, unsigned long address, struct stp_mapping *mapping);
/* The same, but a probe that runs in no particular process looks among the remembered ones. */
bool stp_find_any_mapping(struct stp_context *c, unsigned long address,
			  struct stp_mapping *mapping);

/* A uprobe's stp_hit_end(). It also releases the mapping lock, if the handler took that. */
void stp_end_uprobe_hit(struct stp_hit *hit);

/*
 * May sleep. Remembers all the code that the current process has mapped and, if staprun is well,
 * waits for its tables.
 * Unless `is_forced`, it does so only if the process seems to have mapped more since the last time.
 */
void stp_load_current_images(struct stp_thread *thread, bool is_forced);
/* Has the target and its descendants do that whenever they map code. */
void stp_follow_target_mappings(void);
void stp_stop_following_mappings(void);

#endif
