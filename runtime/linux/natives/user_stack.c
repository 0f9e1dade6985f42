// SPDX-License-Identifier: GPL-2.0
/* The kernel's part of the natives in stacks/natives.c. */
#include "../overload.h"
#include "../userspace/mappings.h"
#include "../userspace/unwind.h"
#include "core/native.h"

bool stp_find_user_place(struct stp_context *c, unsigned long address, struct stp_user_place *place)
{
	struct stp_mapping mapping = {};
	/* It may search all that is remembered of every process. */
	u64 start = stp_start_opaque_work();
	bool is_found = stp_find_any_mapping(c, address, &mapping);

	stp_owe_opaque_work(c, start);
	if (!is_found)
		return false;
	place->image_name = stp_image_name(mapping.image);
	place->tables = stp_tables_of(mapping.image);
	place->offset = stp_place_in(&mapping, address);
	place->key = stp_image_key(mapping.image);
	place->is_generated = mapping.image->generator;
	return true;
}

const char *stp_path_of_key(struct stp_context *c, stp_u64 key)
{
	const struct stp_image *image = stp_images ? stp_find_image(key) : NULL;

	stp_owe_work(c, STP_COST_OF_SYMBOL);
	return image && stp_tables_of(image) ? stp_image_name(image) : "";
}

/* The address that probefunc() names in user space; 0 if the hit is in the kernel. */
STP_LONG_NATIVE(__probed_user_address)
{
	if (c->site->family == STP_FAMILY_UPROBE)
		return c->state.code.address;
	return c->regs && user_mode(c->regs) ? stp_user_address(c) : 0;
}
