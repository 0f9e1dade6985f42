// SPDX-License-Identifier: GPL-2.0
/* The functions that the compiler calls by itself. */
#include "../abi/bpf.h"
#include "helpers.h"

#define PIECE 4096

void *memcpy(void *to, const void *from, stp_size bytes)
{
	for (stp_size done = 0; done < bytes; done += PIECE)
		bpf_copy((char *)to + done, bytes - done < PIECE ? bytes - done : PIECE,
			 (const char *)from + done);
	return to;
}

void *memmove(void *to, const void *from, stp_size bytes)
{
	if ((stp_size)to - (stp_size)from >= bytes)
		return memcpy(to, from, bytes);
	while (bytes--)
		((volatile char *)to)[bytes] = ((const char *)from)[bytes];
	return to;
}

void *memset(void *to, int byte, stp_size bytes)
{
	/* Nothing lies in the heap's first page. */
	const void *zeros = (const void *)sizeof(stp_word);

	if (byte) {
		while (bytes--)
			((volatile char *)to)[bytes] = (char)byte;
		return to;
	}
	for (stp_size done = 0; done < bytes; done += PIECE)
		bpf_copy((char *)to + done, bytes - done < PIECE ? bytes - done : PIECE, zeros);
	return to;
}

int memcmp(const void *left, const void *right, stp_size bytes)
{
	for (stp_size i = 0; i < bytes; i++) {
		int difference = ((const stp_u8 *)left)[i] - ((const stp_u8 *)right)[i];

		if (difference)
			return difference;
	}
	return 0;
}

int strncmp(const char *left, const char *right, stp_size most)
{
	for (stp_size i = 0; i < most; i++) {
		if (left[i] != right[i] || !left[i])
			return (stp_u8)left[i] - (stp_u8)right[i];
	}
	return 0;
}
