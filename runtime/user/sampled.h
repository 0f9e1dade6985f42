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
/* The first call for an image waits while staprun makes its tables. */
void stp_describe_image(struct stp_image *image, struct stp_user_place *place);
void stp_images_release(void);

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
