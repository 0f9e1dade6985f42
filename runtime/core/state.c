// SPDX-License-Identifier: GPL-2.0
/* What every file may ask about the session, and how any of them ends it. */
#include "internal.h"
#include "records.h"

struct stp_session stp_session;
enum stp_record_form stp_record_form;

/* It publishes nothing. Detaching waits for the handlers that have not seen it. */
void stp_session_stop(void)
{
	__atomic_store_n(&stp_session.phase, STP_PHASE_STOPPING, __ATOMIC_SEQ_CST);
}

void stp_session_exit(void)
{
	stp_session_stop();
	stp_platform_request_exit();
}
