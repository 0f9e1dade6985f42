/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's unwinder. */
#ifndef STP_LINUX_COMPAT_UNWINDER_H
#define STP_LINUX_COMPAT_UNWINDER_H

#include <asm/unwind.h>

#define STP_UNWINDS_BY_FRAME_POINTER IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER)

#endif
