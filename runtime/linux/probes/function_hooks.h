/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks of enum stp_function_hook, which cost a hit much less than a kprobe does. */
#ifndef STP_LINUX_PROBES_FUNCTION_HOOKS_H
#define STP_LINUX_PROBES_FUNCTION_HOOKS_H

#include <linux/types.h>

struct stp_anchor;
struct stp_site;
struct stp_function_hooks;

/* These two are for the whole script. The second comes after every unhooking. */
int stp_function_hooks_start(void);
void stp_function_hooks_release(void);
/* Once handlers run, and after each later hooking: lets calls skip the test of that. */
void stp_function_hooks_ease(void);
/* Before the last unhooking. Calls that are pending then return unseen. */
void stp_function_hooks_stop(void);

/*
 * Hooks those of a loaded image's functions that can be. The result is to be unhooked even after
 * an error.
 */
int stp_hook_functions(const struct stp_anchor *anchor, struct stp_function_hooks **result);
bool stp_site_is_hooked(const struct stp_site *site);
/* Waits for running handlers. */
void stp_unhook_functions(struct stp_function_hooks *hooks);

#endif
