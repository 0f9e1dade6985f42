/* SPDX-License-Identifier: GPL-2.0 */
/* The natives behind $value. The module's procfs probes include them, and so do BPF's. */
#ifndef STP_LINUX_PROBES_PROCFS_VALUE_H
#define STP_LINUX_PROBES_PROCFS_VALUE_H

#include <linux/kernel.h>
#include <linux/string.h>

#include "core/native.h"

STP_STRING_NATIVE(__procfs_value)
{
	struct stp_sink sink = stp_sink_for_string(result);
	const char *text = c->state.procfs.buffer;

	stp_put_bytes(&sink, text,
		      strnlen(text, min_t(u32, c->state.procfs.length, sink.end - sink.at)));
	stp_sink_finish_string(&sink, result);
}

/* The buffer may be longer than any string, which is why `.=` is a native of its own. */
STP_STRING_NATIVE(__procfs_append, const struct stp_string *text)
{
	u32 length = min(text->length, c->state.procfs.capacity - c->state.procfs.length);

	memcpy(c->state.procfs.buffer + c->state.procfs.length, text->text, length);
	c->state.procfs.length += length;
	c->state.procfs.was_cut |= length < text->length;
	stp_fn___procfs_value(c, result);
}

STP_STRING_NATIVE(__procfs_assign, const struct stp_string *text)
{
	c->state.procfs.length = 0;
	stp_fn___procfs_append(c, result, text);
}

#endif
