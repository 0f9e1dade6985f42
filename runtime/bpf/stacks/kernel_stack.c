// SPDX-License-Identifier: GPL-2.0
/* The kernel's stack and symbols, as its own unwinder and symbol table give them. */
#include "core/internal.h"
#include "machine.h"
#include "stacks/kernel_names.h"

char *stp_kernel_symbol_text(struct stp_context *c, unsigned long address)
{
	struct stp_stack_space *space = stp_stack_space(c);

	/* Lower addresses would be taken for the offsets of per-CPU variables. */
	if ((long)address >= 0)
		return STP_NULL;
	stp_owe_work(c, STP_COST_OF_SYMBOL);
	space->named_address = address;
	if (bpf_name_address(space->symbol, sizeof(space->symbol), 0, &space->named_address, 0) < 0)
		return STP_NULL;
	return space->symbol;
}

/* Whose frame it is */

enum owner {
	KERNEL,
	BPF,
	TRAMPOLINE, /* BPF's, for the entry or the return of a function. */
	OWNER_COUNT = 4,
};

/* A name is slow to get. Each is an address, with its owner in place of the top bits. */
static stp_u64 known_owners[2048];

static STP_COLD enum owner owner_by_name(struct stp_context *c, unsigned long address)
{
	static const char *const prefixes[] = { "bpf_prog_",	 "__bpf_prog_",	    "___bpf_prog_",
						"bpf_get_stack", "__bpf_get_stack", "bpf_loop",
						"bpf_trace_run", "__bpf_trace_" };
	static const char trampoline[] = "bpf_trampoline_";
	const char *name = stp_kernel_symbol_text(c, address) ?: "";

	if (!__builtin_strncmp(name, trampoline, sizeof(trampoline) - 1))
		return name[sizeof(trampoline) - 1] <= '9' ? TRAMPOLINE : KERNEL;
	for (stp_size i = 0; i < STP_COUNT_OF(prefixes); i++) {
		if (!__builtin_strncmp(name, prefixes[i],
				       stp_text_length(prefixes[i], STP_NO_LIMIT)))
			return BPF;
	}
	return KERNEL;
}

STP_INLINE enum owner owner_of(struct stp_context *c, unsigned long address)
{
	stp_u64 *place = &known_owners[stp_bpf_stir(0, address) % STP_COUNT_OF(known_owners)];
	stp_u64 known = __atomic_load_n(place, __ATOMIC_RELAXED);

	if (known / OWNER_COUNT != address * OWNER_COUNT / OWNER_COUNT) {
		known = address * OWNER_COUNT + owner_by_name(c, address);
		__atomic_store_n(place, known, __ATOMIC_RELAXED);
	}
	return known % OWNER_COUNT;
}

/* Unwinding */

STP_INLINE void add_frame(struct stp_stack_space *space, unsigned long address)
{
	if (space->kernel.count == stp_stack_depth())
		space->kernel.is_cut = true;
	else
		space->kernel_frames[space->kernel.count++] = address;
}

/* `raw` is what the kernel gave for a kprobe. Gives the part of it that is beyond frame 0. */
static const unsigned long *pass_kprobe(struct stp_context *c, const unsigned long *raw,
					const unsigned long *end)
{
	const bool has_unwind_tables = STP_OFFSET(mod_arch_specific, orc_unwind) >= 0;
	struct stp_kernel_symbol symbol;
	unsigned long caller;

	/* There the function has gone, and the first frame is its caller. */
	if (c->probe_type == _STP_PROBE_HANDLER_KRETPROBE)
		return raw;
	raw++;
	if (has_unwind_tables || !c->regs || !c->site->kprobe.is_function_start)
		return raw;
	caller = stp_caller_at_entry((const unsigned long *)c->regs);
	if (STP_HOOKS_MAY_SHOW_CALLER && raw != end && *raw == caller)
		return raw;
	/* A return probe's trampoline is no caller, and starts a function. */
	if (stp_find_kernel_symbol(c, caller, &symbol) &&
	    __builtin_strncmp(symbol.offset, "0x0", sizeof("0x0")))
		add_frame(stp_stack_space(c), caller);
	return raw;
}

static void unwind(struct stp_context *c, struct stp_stack_space *space)
{
	const stp_size room = STP_SMALLER(stp_stack_depth() + STP_SPARE_KERNEL_FRAMES,
					  STP_BPF_MOST_HELPER_BYTES / sizeof(long));
	const long bytes = bpf_stack(0, space->raw_frames, room * sizeof(long), 0);
	const stp_size count = bytes > 0 ? bytes / sizeof(long) : 0;
	const unsigned long *raw = space->raw_frames, *const end = raw + count;
	const bool is_in_function = c->site->family == STP_FAMILY_KPROBE;

	stp_owe_work(c, (stp_s64)count * STP_COST_OF_FRAME);
	if (is_in_function)
		add_frame(space, c->state.code.address);
	if (!count) {
		/* The kernel's buffer is taken, by a hit that this one has interrupted. */
		space->kernel.is_cut = bytes < 0;
		return;
	}
	if (is_in_function && owner_of(c, *raw) == KERNEL) {
		raw = pass_kprobe(c, raw, end);
	} else if (is_in_function || !c->regs) {
		while (raw < end && owner_of(c, *raw) == BPF)
			raw++;
	}
	for (; raw < end; raw++) {
		/* A trampoline is called from the start of its function, which is there already. */
		if (owner_of(c, *raw) == TRAMPOLINE && space->kernel.count)
			raw++;
		else
			add_frame(space, *raw);
	}
	space->kernel.is_cut |= count == room || count == STP_USUAL_MOST_KERNEL_FRAMES;
}

struct stp_kernel_stack stp_kernel_stack(struct stp_context *c)
{
	struct stp_stack_space *space = stp_stack_space(c);

	if (c->cached & STP_CACHED_KERNEL_STACK)
		return space->kernel;
	c->cached |= STP_CACHED_KERNEL_STACK;
	space->kernel = (struct stp_kernel_stack){ space->kernel_frames };
	if (!c->regs || !stp_stopped_user_code((const unsigned long *)c->regs))
		unwind(c, space);
	return space->kernel;
}

STP_STRING_NATIVE(__thread_backtrace, stp_s64 thread)
{
	const stp_size room_for_one = sizeof(" 0xffffffffffffffff") - 1;
	unsigned long frames[STP_USUAL_MOST_KERNEL_FRAMES];
	struct stp_sink sink = stp_sink_for_string(result);
	long count = bpf_ask_host(STP_BPF_STACK_OF_THREAD, thread, (long)frames,
				  STP_SMALLER(stp_stack_depth(), STP_COUNT_OF(frames)), 0);

	if (!stp_runner->is_host)
		stp_fail(c, "with --runtime=bpf, only a begin, end or error probe can take "
			    "task_backtrace() of another task");
	/* An address that was cut short would name some other place, so it is left out. */
	for (long i = 0; i < count && (stp_size)(sink.end - sink.at) >= room_for_one; i++)
		stp_put_format(&sink, i ? " %#lx" : "%#lx", frames[i]);
	stp_sink_finish_string(&sink, result);
}

STP_LONG_NATIVE(stack_size)
{
	const stp_u64 smallest_page = 4096;
	stp_u64 used = stp_place_of_user_registers() - STP_WORD_OF(bpf_task(), task_struct, stack);

	return (stp_s64)((used / smallest_page + 1) * smallest_page);
}
