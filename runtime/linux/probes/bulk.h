/* SPDX-License-Identifier: GPL-2.0 */
/* Many function entries behind one ftrace callback, which calls the handlers of unarmed kprobes. */
#ifndef STP_LINUX_PROBES_BULK_H
#define STP_LINUX_PROBES_BULK_H

struct kprobe;
struct stp_bulk;

/* With room for `capacity` probes. On failure it reports the error and returns NULL. */
struct stp_bulk *stp_bulk_create(unsigned int capacity);
/* The kprobe's `addr` is an ftrace call. At one address, the newest handler runs first. */
void stp_bulk_add(struct stp_bulk *bulk, struct kprobe *kprobe);
/* After the last add: tells ftrace the addresses, and `refuse` of each probe that it rejects. */
int stp_bulk_seal(struct stp_bulk *bulk, void (*refuse)(struct kprobe *, void *), void *argument);
int stp_bulk_arm(struct stp_bulk *bulk);
/* These two wait for running handlers. */
void stp_bulk_disarm(struct stp_bulk *bulk);
void stp_bulk_destroy(struct stp_bulk *bulk);

#endif
