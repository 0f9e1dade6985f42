/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between the keeper and the scripts. A script's trampoline puts a frame on the stack and enters
 * the function's body, which returns to the keeper's landing. That calls the script if the frame's
 * ticket is still good, and then returns to the caller. So a call may outlast its script.
 */
#ifndef STP_LINUX_KEEPER_H
#define STP_LINUX_KEEPER_H

#include "abi/processor.h"
#include STP_ARCH_KERNEL_FILE(call_frame.h)

#define STP_KEEPER_SYMBOL spile_keeper_1

typedef void (*stp_return_callback)(struct stp_call_frame *frame);

struct stp_keeper {
	/* Gives a ticket, or 0 if too many scripts have one. */
	u32 (*issue)(stp_return_callback callback);
	/* No later return calls back. Unregistering from ftrace waits for those that do. */
	void (*revoke)(u32 ticket);
	/* After that wait. */
	void (*hand_in)(u32 ticket);
	const void *landing;
	/* To be counted up for each frame. The keeper stays until as many have returned. */
	unsigned long __percpu *calls;
};

#endif
