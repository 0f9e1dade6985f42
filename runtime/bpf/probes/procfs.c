// SPDX-License-Identifier: GPL-2.0
/* The procfs probes that need no file: prometheus, input.char and input.line. */
#include "../../abi/bpf_procfs.h"
#include "../hit.h"
#include "linux/probes/procfs_value.h"

#define USUAL_METRICS_BYTES (4 << 20)

struct stp_bpf_file stp_bpf_on_procfs_file;

_Bool stp_bpf_on_procfs_prepare(void)
{
	struct stp_bpf_file *file = &stp_bpf_on_procfs_file;
	const struct stp_site *site;
	stp_s64 bytes = STP_MAX_PAYLOAD;

	stp_for_each_site(site, STP_FAMILY_PROCFS)
		if (!site->procfs.is_write)
			bytes = USUAL_METRICS_BYTES;
	if (bytes < stp_script.limits.procfs_bytes)
		bytes = stp_script.limits.procfs_bytes;
	file->capacity = (stp_u32)bytes;
	file->text = (stp_u64)stp_platform_allocate(file->capacity);
	return file->text;
}

static enum stp_bpf_file_result run(const struct stp_site *site, struct stp_bpf_file *file)
{
	struct stp_context *c = stp_hit_begin(site, _STP_PROBE_HANDLER_PROCFS, STP_NULL);
	stp_u32 skips = stp_runner->skips;
	_Bool has_failed;

	if (!c)
		return STP_BPF_FILE_ENDING;
	c->state.procfs =
		(struct stp_procfs_state){ (char *)file->text, file->length, file->capacity };
	stp_start_budget(c);
	site->handler(c);
	has_failed = c->last_error;
	stp_finish_hit(c);
	if (!site->procfs.is_write)
		file->length = c->state.procfs.length;
	if (has_failed)
		return STP_BPF_FILE_FAILED;
	if (stp_runner->skips != skips)
		return STP_BPF_FILE_SKIPPED;
	return c->state.procfs.was_cut ? STP_BPF_FILE_FULL : STP_BPF_FILE_DONE;
}

void stp_bpf_on_procfs(void)
{
	stp_runner->shared.result = STP_BPF_TRY_AGAIN;
	if (!stp_is_nested())
		stp_runner->shared.result =
			run((const void *)stp_runner->shared.words[0], &stp_bpf_on_procfs_file);
}
