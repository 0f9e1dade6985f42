/* SPDX-License-Identifier: GPL-2.0 */
/* What the search for Python's frames knows of glibc. */
#ifndef STP_ARCH_C_LIBRARY_H
#define STP_ARCH_C_LIBRARY_H

#define STP_MUTEX_BYTES 48
/* Where a thread's descriptor has the value of key 0. */
#define STP_GLIBC_FIRST_VALUE 0x118
/* pthread_self() is at most this far below the thread pointer. It varies with the release. */
#define STP_MOST_BYTES_BELOW_THREAD_POINTER 4096

#endif
