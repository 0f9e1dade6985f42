/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A part of the runtime that a kernel cannot support is not compiled, and its STP_HAS_NAME_PART is
 * 0. The compiler drops the calls that such a constant guards. The translator has the list of
 * parts, in target/kernel_support.cpp, and refuses a script that needs a missing one.
 */
#ifndef STP_LINUX_COMPAT_PARTS_H
#define STP_LINUX_COMPAT_PARTS_H

#include "kernel_features.h"

/* On a symbol of the runtime whose unit may not have been built. */
#define STP_OPTIONAL __weak

#endif
