// SPDX-License-Identifier: GPL-2.0
/* input.char and input.line, which are the only procfs probes that a program can have. */
#include <string.h>

#include "user.h"

#define for_each_site(site)                                                                        \
	for (const struct stp_site *site = stp_script.sites;                                       \
	     site < stp_script.sites + stp_script.site_count; site++)

/* 0 for a site of another family. */
static char kind_of(const struct stp_site *site)
{
	if (site->family != STP_FAMILY_PROCFS)
		return 0;
	return strcmp(site->procfs.path, "__stdin") ? STP_INPUT_LINE : STP_INPUT_CHARACTER;
}

STP_STRING_NATIVE(__procfs_value)
{
	stp_string_set(result, c->state.procfs.buffer);
}

void stp_input_ask(void)
{
	char kinds = 0;

	for_each_site(site) kinds = (char)(kinds | kind_of(site));
	if (kinds)
		stp_platform_send(STP_INPUT, &kinds, sizeof(kinds));
}

void stp_input_take(char *message)
{
	struct stp_context *c = stp_user_context;

	if (!message[0]) {
		stp_input_ask();
		return;
	}
	for_each_site(site)
	{
		if (kind_of(site) != message[0] || !stp_session_is_running())
			continue;
		c->site = site;
		c->probe_type = _STP_PROBE_HANDLER_PROCFS;
		c->state.procfs.buffer = message + 1;
		stp_run_handler(c, site->handler);
	}
}
