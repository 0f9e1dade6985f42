/* SPDX-License-Identifier: GPL-2.0 */
/* What the tracepoint family does so that its handlers can read their events' recorded fields. */
#ifndef STP_LINUX_NATIVES_TRACE_RECORD_H
#define STP_LINUX_NATIVES_TRACE_RECORD_H

#include "../../abi/sites.h"

/* On failure it reports the error. stp_close_trace_records() is due in any case. */
int stp_open_trace_records(void);
/* For a site whose tracepoint has come, before it is armed, or is going. */
void stp_follow_trace_event(const struct stp_site *site, _Bool is_there);
/* Once no handler is running. */
void stp_close_trace_records(void);

#endif
