/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that are sampled, as their samplers have described them. */
#ifndef STP_USER_SAMPLED_H
#define STP_USER_SAMPLED_H

#include "../abi/sampler.h"
#include "../stacks/stacks.h"

/* images.c: programs and libraries */
struct stp_image;

/* Opens the file at once, since it may be gone when its symbols are wanted. NULL if it is none. */
struct stp_image *stp_image_mapped_by(pid_t process, const struct stp_map_info *map,
				      const char *path);
/* `place` has its offset. The first call for an image waits while staprun makes its tables. */
void stp_describe_image(struct stp_image *image, struct stp_user_place *place);
/* See STP_GENERATED_WINDOW. NULL if there is no memory. */
struct stp_image *stp_image_generated_by(pid_t process, stp_u64 window_start);
/* Before the end probes: gets the last of their names. */
void stp_finish_generated_images(void);
void stp_images_release(void);

/* sources.c: the Python frames of a sample */
void stp_add_source_texts(stp_u64 number, const char *texts);
void stp_forget_source_frames(void);
/* `word` is one of source_frames.h, and `level` counts the native frames that came before it. */
void stp_add_source_frame(stp_u64 word, stp_u32 level);
void stp_sources_release(void);

/* processes.c: one record for each program that a process has run */
struct stp_process;

/* NULL if there is no memory. */
struct stp_process *stp_process_create(pid_t id);
void stp_process_add_mapping(struct stp_process *process, const struct stp_map_info *map,
			     const char *path);
void stp_process_name_thread(struct stp_process *process, stp_u32 id, const char *name);
/* If it was sampled, its mappings stay for the end probes. */
void stp_process_retire(struct stp_process *process);
void stp_processes_release(void);

/*
 * How many periods a sample stands for: usually one. It is more after a long system call, or if the
 * thread kept missing the kernel's tick on a busy machine. It is none now and then if ticks outrun
 * CPU time, as in a virtual machine whose host is busy.
 */
stp_s64 stp_count_periods(struct stp_process *process, const struct stp_sample_info *sample,
			  stp_s64 period);
/* Between these two, the natives describe the sampled thread. */
void stp_enter_sample(struct stp_process *process, const struct stp_sampler_message *message);
void stp_leave_sample(void);

#endif
