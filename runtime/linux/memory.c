// SPDX-License-Identifier: GPL-2.0
/* Allocation, and access to addresses that may be bad. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "core/session.h"
#include STP_ARCH_KERNEL_FILE(machine.h)

/* Comes before each allocation. Its size keeps what follows on a cache line's boundary. */
struct allocation {
	size_t bytes;
} __aligned(L1_CACHE_BYTES);

static struct allocation *allocate(size_t bytes)
{
	/* Failing is better than waking the out-of-memory killer. */
	const gfp_t flags = GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;

	if (bytes <= PAGE_SIZE)
		return kmalloc(bytes, flags);
	if (bytes / PAGE_SIZE > (unsigned long)si_mem_available() / 4 * 3)
		return NULL;
	return __vmalloc(bytes, flags);
}

void *stp_platform_allocate(stp_size bytes)
{
	struct allocation *allocation;

	if (bytes > LONG_MAX)
		return NULL;
	bytes += sizeof(*allocation);
	if (!stp_memory_charge(bytes))
		return NULL;
	allocation = allocate(bytes);
	if (!allocation) {
		stp_memory_credit(bytes);
		return NULL;
	}
	allocation->bytes = bytes;
	return allocation + 1;
}

void stp_platform_free(void *memory)
{
	struct allocation *allocation = memory;

	if (!allocation--)
		return;
	stp_memory_credit(allocation->bytes);
	kvfree(allocation);
}

stp_size stp_platform_free_memory(void)
{
	return si_mem_available() * PAGE_SIZE;
}

bool stp_platform_load(enum stp_space space, void *to, stp_u64 from, stp_size bytes)
{
	if (space == STP_USER_SPACE)
		return stp_load_from_user(to, from, bytes);
	return from + bytes >= from && stp_is_safe_to_touch(from, bytes) &&
	       !copy_from_kernel_nofault(to, (const void *)from, bytes);
}

/* The kernel's own function for this is not exported. A number is written in one piece. */
static bool store_in_kernel(char *to, const char *from, size_t bytes)
{
	pagefault_disable();
	if (bytes == sizeof(u64))
		__put_kernel_nofault(to, from, u64, fault);
	else if (bytes == sizeof(u32))
		__put_kernel_nofault(to, from, u32, fault);
	else if (bytes == sizeof(u16))
		__put_kernel_nofault(to, from, u16, fault);
	else
		for (; bytes; bytes--, to++, from++)
			__put_kernel_nofault(to, from, u8, fault);
	pagefault_enable();
	return true;
fault:
	pagefault_enable();
	return false;
}

bool stp_platform_store(enum stp_space space, stp_u64 to, const void *from, stp_size bytes)
{
	char byte;

	if (!bytes)
		return true;
	/* The loads make the checks of the address that the stores lack. */
	if (!stp_platform_load(space, &byte, to, 1) ||
	    !stp_platform_load(space, &byte, to + bytes - 1, 1))
		return false;
	if (space == STP_USER_SPACE)
		return !copy_to_user_nofault((void __user *)to, from, bytes);
	return store_in_kernel((char *)to, from, bytes);
}
