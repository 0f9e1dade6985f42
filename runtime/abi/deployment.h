/* SPDX-License-Identifier: GPL-2.0 */
/* How a module is meant to be run. Generated C defines it only if it differs from the default. */
#ifndef STP_ABI_DEPLOYMENT_H
#define STP_ABI_DEPLOYMENT_H

#include "control.h"

struct stp_deployment {
	stp_u32 privilege; /* The STP_PRIVILEGE_* bit that the translator held the script to. */
	stp_u8 bulk_mode;
};

extern const struct stp_deployment stp_deployment;

#endif
