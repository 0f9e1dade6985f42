/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The calls that return probes are waiting on, with their @entry values. They belong to a process
 * and not to a thread, since a coroutine may return in another thread than it was called in.
 */
#ifndef STP_LINUX_CALLS_H
#define STP_LINUX_CALLS_H

#include <linux/list.h>
#include <linux/rbtree.h>

struct stp_site;

/* Where the stack pointer is as a call begins, and as it ends. */
struct stp_slot {
	unsigned long goroutine; /* 0 for a stack that does not move. */
	unsigned long position;	 /* The address or, in a goroutine, the depth in its stack. */
};

/* Calls share a slot if one has made a tail call to another, or several sites await one. */
struct stp_call {
	struct stp_call *next; /* In the order in which their returns fire. */
	const struct stp_site *site;
	unsigned int arming; /* Which of the site's spells of being armed saw the entry. */
	pid_t thread;
	unsigned long function, return_address;
	unsigned long jump_target;     /* Of a jump that has yet to arrive at a probed entry. */
	unsigned long saved_registers; /* A hash of those that a callee keeps; 0 if it does not. */
	bool is_looping, is_returning;
	bool has_left;	   /* It goes on in other code than its function's. */
	bool is_unwatched; /* Nothing may see it return. */

	/* The table's own, and only in the first call of a slot. */
	pid_t process; /* Under BPF, where all processes share one table. */
	struct stp_slot slot;
	struct rb_node by_slot;
	struct list_head by_age;

	u64 entry_data[];
};

int stp_calls_start(void);
void stp_calls_stop(void);
/* After stp_calls_stop() and stp_wait_for_hooks(). */
void stp_calls_release(void);

/* The rest is for the current process, and may sleep. */

/* Zeroed but for its site and thread. NULL if there is no memory. */
struct stp_call *stp_new_call(const struct stp_site *site);
/* Frees one call, and returns the next. An unwatched one counts as missed. */
struct stp_call *stp_forget_call(struct stp_call *call);
/* For a list of calls, whose return something will now see. */
void stp_mark_watched(struct stp_call *calls);
/* The same, for those that are kept in a slot. It does not sleep. */
void stp_mark_slot_watched(struct stp_slot slot);

/* The calls of a slot, or NULL. They are the caller's until it gives them back. */
struct stp_call *stp_take_calls(struct stp_slot slot);
/* If the process or the script has too many, the process's oldest count as missed. */
void stp_keep_calls(struct stp_slot slot, struct stp_call *calls);
/* Forgets the calls that have left their function, from address `start` up to `end`. */
void stp_forget_departed_calls(unsigned long start, unsigned long end);

#endif
