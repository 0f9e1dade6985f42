// SPDX-License-Identifier: GPL-2.0
/* IP addresses, written as the kernel writes them. */
#include "stand_in.h"

#define GROUPS 8
/* The last two groups of some IPv6 addresses are an IPv4 address. */
#define GROUPS_BEFORE_IPV4 6

static void put_ipv4(struct stp_sink *sink, const u8 *bytes)
{
	stp_put_format(sink, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

static bool is_mapped_or_isatap(const u16 *groups)
{
	if (groups[5] == 0xffff)
		return !(groups[0] | groups[1] | groups[2] | groups[3] | groups[4]);
	return groups[5] == 0x5efe && !(groups[4] & ~0x200);
}

static void put_ipv6(struct stp_sink *sink, const u8 *bytes)
{
	int count, gap = -1, gap_length = 1;
	const char *separator = "";
	u16 groups[GROUPS];

	for (int i = 0; i < GROUPS; i++)
		groups[i] = bytes[2 * i] << 8 | bytes[2 * i + 1];
	count = is_mapped_or_isatap(groups) ? GROUPS_BEFORE_IPV4 : GROUPS;
	/* The first of the longest runs of zeros is left out. */
	for (int i = 0, run = 0; i < count; i++) {
		run = groups[i] ? 0 : run + 1;
		if (run > gap_length) {
			gap = i + 1 - run;
			gap_length = run;
		}
	}
	for (int i = 0; i < count; i += i == gap ? gap_length : 1) {
		if (i == gap)
			stp_put_text(sink, "::");
		else
			stp_put_format(sink, "%s%x", separator, groups[i]);
		separator = i == gap ? "" : ":";
	}
	if (count == GROUPS)
		return;
	stp_put_text(sink, separator);
	put_ipv4(sink, bytes + sizeof(u16) * GROUPS_BEFORE_IPV4);
}

void stp_format_ip_address(char *text, size_t size, const char *format, const void *address)
{
	struct stp_sink sink = { text, text + size - 1 };

	if (strcmp(format, "%pI4"))
		put_ipv6(&sink, address);
	else
		put_ipv4(&sink, address);
	*sink.at = 0;
}
