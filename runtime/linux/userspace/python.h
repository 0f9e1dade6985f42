/* SPDX-License-Identifier: GPL-2.0 */
/* python.c provides stp_source_stack() and stp_source_frame(). */
#ifndef STP_LINUX_PYTHON_H
#define STP_LINUX_PYTHON_H

int stp_python_create(void);
void stp_python_destroy(void);

#endif
