/* SPDX-License-Identifier: GPL-2.0 */
/* C strings in the heap. */
#ifndef STP_BPF_STAND_INS_LINUX_STRING_H
#define STP_BPF_STAND_INS_LINUX_STRING_H

#include <linux/kernel.h>

void *memcpy(void *to, const void *from, size_t bytes);
int strncmp(const char *left, const char *right, size_t most);
size_t stp_text_length(const char *text, size_t limit);

#define strcmp(left, right) strncmp(left, right, ~0UL)
#define strnlen stp_text_length
#define strlen(text) stp_text_length(text, ~0UL)

static inline long strscpy(char *to, const char *from, size_t room)
{
	size_t length = strnlen(from, room);

	if (length == room)
		return -1;
	memcpy(to, from, length + 1);
	return (long)length;
}

#endif
