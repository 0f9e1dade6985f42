// SPDX-License-Identifier: GPL-2.0
/* Finds mappings in the kernel's own tree of areas, and remembers those that it has found. */
#include "mappings.h"
#include "../target_set.h"
#include "core/internal.h"

#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define PF_KTHREAD 0x00200000
#define VDSO_NAME 0x5d6f7364765bULL /* "[vdso]" */

/* The host has the tables of its own, and a 32-bit program has another. */
static bool is_known_vdso(stp_u64 area, stp_u64 start)
{
	const stp_u64 special = STP_WORD_OF(area, vm_area_struct, vm_private_data);

	return start >> 32 && stp_peek(STP_WORD_OF(special, vm_special_mapping, name),
				       sizeof("[vdso]")) == VDSO_NAME;
}

/* The data of a program or library counts, but not a file that is mapped as shared memory. */
static bool describe(stp_u64 area, unsigned long address, struct stp_bpf_mapping *mapping)
{
	const stp_u64 file = STP_WORD_OF(area, vm_area_struct, vm_file);
	const stp_u64 flags = STP_WORD_OF(area, vm_area_struct, vm_flags);
	const stp_u64 window = address / STP_GENERATED_WINDOW * STP_GENERATED_WINDOW;
	struct stp_bpf_image *image = STP_NULL;

	mapping->start = STP_WORD_OF(area, vm_area_struct, vm_start);
	mapping->end = STP_WORD_OF(area, vm_area_struct, vm_end);
	mapping->file_offset = 0;
	if (!stp_mapping_holds(mapping, address) ||
	    (!(flags & VM_EXEC) && (!file || flags & VM_MAYSHARE)))
		return false;
	if (file) {
		mapping->file_offset = STP_WORD_OF(area, vm_area_struct, vm_pgoff) *
				       stp_bpf_host_images->page_bytes;
		image = stp_image_of_file(file, mapping->start, mapping->end);
	} else if (!STP_WORD_OF(area, vm_area_struct, vm_ops)) {
		mapping->start = mapping->start > window ? mapping->start : window;
		mapping->end = STP_SMALLER(mapping->end, window + STP_GENERATED_WINDOW);
		mapping->file_offset = mapping->start - window;
		image = stp_generated_image(window);
	} else if (is_known_vdso(area, mapping->start)) {
		image = stp_bpf_claim_image(stp_bpf_host_images, STP_VDSO_KEY);
	}
	mapping->image = (stp_u64)image;
	mapping->process = (stp_s32)(bpf_pid_and_tid() >> 32);
	return image;
}

/* For probes that run in no particular process, and for processes that have gone */

static void remember(const struct stp_bpf_mapping *mapping)
{
	struct stp_bpf_remembered *ring = mapping->process == stp_session.target
						  ? &stp_bpf_host_images->of_target
						  : &stp_bpf_host_images->of_others;
	const stp_u64 hash = stp_bpf_stir(mapping->process, mapping->start ^ mapping->image);
	stp_u16 *guess = &ring->guesses[hash % (2 * STP_BPF_REMEMBERED)];
	const struct stp_bpf_mapping *known = &ring->mappings[*guess];
	stp_u64 index;

	if (known->start == mapping->start && known->end == mapping->end &&
	    known->image == mapping->image && known->process == mapping->process)
		return;
	index = __atomic_fetch_add(&ring->count, 1, __ATOMIC_RELAXED) % STP_BPF_REMEMBERED;
	ring->mappings[index] = *mapping;
	*guess = (stp_u16)index;
}

/* The latest that holds the address. With `must_agree`, none if another makes something else of it.
 */
static const struct stp_bpf_mapping *recall(const struct stp_bpf_remembered *ring,
					    unsigned long address, bool must_agree)
{
	const stp_u64 count = __atomic_load_n(&ring->count, __ATOMIC_RELAXED);
	const struct stp_bpf_mapping *found = STP_NULL;

	for (stp_u64 age = 1; age <= count && age <= STP_BPF_REMEMBERED; age++) {
		const struct stp_bpf_mapping *mapping =
			&ring->mappings[(count - age) % STP_BPF_REMEMBERED];

		if (!stp_mapping_holds(mapping, address) || !mapping->image)
			continue;
		if (!must_agree)
			return mapping;
		if (found && found->process != mapping->process &&
		    (found->image != mapping->image ||
		     stp_place_in(found, address) != stp_place_in(mapping, address)))
			return STP_NULL;
		found = found ?: mapping;
	}
	return found;
}

/* The kernel tells perf of each new mapping. So tables are asked for before a stack needs them. */
void stp_bpf_on_mapping(void)
{
	const stp_u64 area = stp_runner->shared.words[0];
	const stp_u64 start = STP_WORD_OF(area, vm_area_struct, vm_start);
	struct stp_bpf_mapping mapping;

	if (stp_bpf_host_images && STP_WORD_OF(area, vm_area_struct, vm_flags) & VM_EXEC &&
	    STP_WORD_OF(area, vm_area_struct, vm_ops) && stp_takes_current_process(0) &&
	    describe(area, start, &mapping))
		remember(&mapping);
}

stp_u64 stp_memory_of_hit(struct stp_context *c)
{
	struct stp_stack_space *space = stp_stack_space(c);
	stp_u64 task;

	if (c->cached & STP_CACHED_MAPPINGS)
		return space->memory;
	c->cached |= STP_CACHED_MAPPINGS;
	task = bpf_task();
	space->mapping_count = 0;
	space->memory = STP_WORD_OF(task, task_struct, flags) & PF_KTHREAD
				? 0
				: STP_WORD_OF(task, task_struct, mm);
	return space->memory;
}

const struct stp_bpf_mapping *stp_find_mapping(struct stp_context *c, unsigned long address)
{
	struct stp_stack_space *space = stp_stack_space(c);
	const stp_u64 memory = stp_memory_of_hit(c);
	struct stp_bpf_mapping found, *kept;

#pragma unroll
	for (stp_u32 i = 0; i < STP_MAPPINGS_IN_HAND; i++) {
		if (i < space->mapping_count && stp_mapping_holds(&space->mappings[i], address))
			return &space->mappings[i];
	}
	if (!memory || !stp_bpf_host_images ||
	    !describe(stp_area_at(memory, address), address, &found))
		return STP_NULL;
	remember(&found);
	kept = &space->mappings[space->mapping_count++ % STP_MAPPINGS_IN_HAND];
	*kept = found;
	return kept;
}

static bool runs_in_no_particular_process(const struct stp_context *c)
{
	/* A timer that has looked at the interrupted thread is interested in that process. */
	return c->probe_type == _STP_PROBE_HANDLER_BEEN ||
	       c->probe_type == _STP_PROBE_HANDLER_PROCFS ||
	       (!(c->cached & STP_CACHED_MAPPINGS) &&
		(c->probe_type == _STP_PROBE_HANDLER_TIMER ||
		 c->probe_type == _STP_PROBE_HANDLER_HRTIMER));
}

static const struct stp_bpf_mapping *find_any_mapping(struct stp_context *c, unsigned long address)
{
	const stp_u32 had_looked = c->cached & STP_CACHED_MAPPINGS;
	const struct stp_bpf_mapping *mapping;

	if (!stp_bpf_host_images || !runs_in_no_particular_process(c))
		return stp_find_mapping(c, address);
	mapping = recall(&stp_bpf_host_images->of_target, address, false)
			  ?: recall(&stp_bpf_host_images->of_others, address, true)
			  ?: stp_find_mapping(c, address);
	c->cached &= ~STP_CACHED_MAPPINGS | had_looked;
	return mapping;
}

bool stp_find_user_place(struct stp_context *c, unsigned long address, struct stp_user_place *place)
{
	const struct stp_bpf_mapping *mapping = find_any_mapping(c, address);
	const struct stp_bpf_image *image;

	if (!mapping)
		return false;
	image = stp_image_in(mapping);
	place->tables = stp_tables_of(image);
	if (place->tables)
		place->image_name = stp_image_text(place->tables, 0);
	else
		place->image_name = image->is_generated ? "jit" : &image->path[image->path_start];
	place->offset = stp_place_in(mapping, address);
	place->key = image->key;
	place->is_generated = image->is_generated;
	return true;
}
