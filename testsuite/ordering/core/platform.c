/* As little of core/platform.h as the structures need. Its clocks stand still. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/internal.h"

void *stp_platform_allocate(stp_size bytes)
{
	return malloc(bytes);
}

void stp_platform_free(void *memory)
{
	free(memory);
}

stp_size stp_platform_free_memory(void)
{
	return 1 << 30;
}

void stp_platform_send(enum stp_message_type type, const char *payload, stp_u32 length)
{
	fwrite(payload, 1, length, stderr);
}

_Bool stp_platform_write(struct stp_context *c, const char *bytes, stp_u32 length)
{
	abort();
}

void stp_platform_request_exit(void)
{
	abort();
}

void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument)
{
	abort();
}

_Bool stp_platform_pause(struct stp_context *c, void (*work)(void))
{
	return 0;
}

void stp_platform_request_refill(void)
{
}

void stp_platform_end_slice(struct stp_context *c, _Bool is_first)
{
}

void stp_platform_end_long_hit(struct stp_context *c)
{
}

stp_u64 stp_platform_monotonic_ns(void)
{
	return 1;
}

stp_u64 stp_platform_realtime_ns(void)
{
	return 1;
}

void *fill_visibly(void *to, int byte, size_t length)
{
	return memset(to, byte, length);
}
