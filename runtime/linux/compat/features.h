/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The macros by which embedded C that was written for SystemTap asks what the kernel has. Without
 * one it takes a branch for some much older kernel. These are true of every supported kernel.
 */
#ifndef STP_LINUX_COMPAT_FEATURES_H
#define STP_LINUX_COMPAT_FEATURES_H

#define STAPCONF_DPATH_PATH 1	  /* d_path() takes a struct path. */
#define STAPCONF_KERN_PATH 1	  /* There is kern_path(). */
#define STAPCONF_KTIME_GET_REAL 1 /* There is ktime_get_real(). */
#define STAPCONF_LINUX_UIDGID_H 1 /* There is <linux/uidgid.h>. */
#define STAPCONF_REAL_PARENT 1	  /* A task has real_parent. */
#ifdef CONFIG_X86
#define STAPCONF_X86_UNIREGS 1 /* Registers are named ax and ip, not rax and rip. */
#endif

#endif
