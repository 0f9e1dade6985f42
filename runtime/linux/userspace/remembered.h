/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mappings that processes were seen to have. They stand in when a process's own list is locked,
 * and when the process has gone. All but the first two are safe anywhere, and never wait.
 */
#ifndef STP_LINUX_REMEMBERED_H
#define STP_LINUX_REMEMBERED_H

#include "mappings.h"

int stp_remembered_create(void);
void stp_remembered_destroy(void);

/* These two are about the current process. `code_of` is the file, if the mapping is of code. */
void stp_remember(const struct stp_mapping *mapping, const struct inode *code_of);
bool stp_recall_code_of(const struct inode *inode, struct stp_mapping *mapping);

bool stp_recall(pid_t process, unsigned long address, struct stp_mapping *mapping);
/* The target's, or else the one that all the processes with something there agree on. */
bool stp_recall_from_any_process(unsigned long address, struct stp_mapping *mapping);

#endif
