// SPDX-License-Identifier: GPL-2.0
/*
 * System calls, on the tracepoints sys_enter and sys_exit. The call's number leads straight to its
 * sites. A return fires only for a call whose entry was noted, because by then the number may have
 * changed (execve, sigreturn), and a new thread returns from a call that it never made.
 */
#include "../syscalls/arguments.h"
#include "../thread_table.h"

/* Where calls with any other number go. */
#define UNKNOWN STP_SYSCALL_LIMIT

#define LEAST_NOTES 4096
#define MOST_NOTES (1 << 22)
/* There is room for more than the least, if they take no more than this. */
#define USUAL_BYTES (2 << 20)

struct link {
	const struct stp_site *site;
	const struct link *next;
};

/* The sites of one call. */
struct watch {
	const struct link *entries, *returns;
};

struct call {
	s32 number;
	bool is_32_bit;
	u8 socket_argument_count; /* Of a socketcall: how many there are, and where. */
	u32 socket_arguments;
};

/* A call that has not yet returned. */
struct note {
	struct stp_thread_row row;
	struct call call;
	const struct link *returns;
	u64 entry_data[];
};

static struct watch watches[UNKNOWN + 1][2];
/* In either ABI. Most calls are turned away by this, before the kernel is asked which it is. */
static bool is_watched[UNKNOWN + 1];
static struct stp_thread_table notes;
static bool skips_arguments, is_given_no_registers;

static const struct {
	u16 number, argument_count;
} socket_calls[] = { STP_SOCKET_CALLS };

STP_INLINE size_t entry_words(const struct stp_site *site)
{
	return (site->entry_size + sizeof(u64) - 1) / sizeof(u64);
}

/* Arguments */

STP_INLINE void find_registers(void)
{
	if (is_given_no_registers)
		stp_saved_registers_of_call() = bpf_task_registers(0);
}

static bool load_socket_arguments(const struct call *call, u32 *words)
{
	return !bpf_read_user(words, call->socket_argument_count * sizeof(u32),
			      call->socket_arguments);
}

/* Gives the number of the call that this socketcall stands for, or its own if there is none. */
static STP_COLD STP_NOT_INLINE u32 open_socketcall(struct call *call)
{
	u64 words[STP_SYSCALL_ARGUMENTS];
	u32 index, unused[STP_SYSCALL_ARGUMENTS];

	stp_read_syscall_arguments(words, true);
	index = (u32)words[0] - 1;
	if (index >= ARRAY_SIZE(socket_calls))
		return call->number;
	call->socket_arguments = words[1];
	call->socket_argument_count = socket_calls[index].argument_count;
	if (load_socket_arguments(call, unused))
		return socket_calls[index].number;
	call->socket_argument_count = 0;
	return call->number;
}

static STP_COLD STP_NOT_INLINE void read_32_bit_arguments(const struct call *call, u64 formats,
							  u64 *words)
{
	u32 narrow[STP_SYSCALL_ARGUMENTS] = {};

	if (call->socket_argument_count)
		load_socket_arguments(call, narrow);
	else
		stp_read_syscall_arguments(words, true);
	for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++, formats >>= STP_SYSCALL_FORMAT_BITS) {
		u32 word = call->socket_argument_count ? narrow[i] : words[i];

		words[i] = (u8)formats == STP_ARG_long ? (u64)(s32)word : word;
	}
}

/* NULL if no handler may run. */
STP_INLINE struct stp_context *begin_hit(const struct call *call, const struct stp_site *site)
{
	struct stp_context *c = stp_hit_begin(site, _STP_PROBE_HANDLER_TRACEPOINT, NULL);

	if (!c)
		return NULL;
	if (call->is_32_bit)
		read_32_bit_arguments(call, site->syscall.formats, c->state.arguments);
	else if (!skips_arguments)
		stp_read_syscall_arguments(c->state.arguments, false);
	c->state.arguments[STP_SYSCALL_NUMBER] = call->number;
	c->state.arguments[STP_SYSCALL_IS_32_BIT] = call->is_32_bit;
	return c;
}

/* Hits */

/* The note is marked as whole last, since a hit can be abandoned at any point. */
STP_INLINE void note_call(const struct call *call, const struct link *returns)
{
	u64 task = bpf_task();
	struct note *note = stp_find_row(&notes, task) ?: stp_claim_row(&notes, task);
	u64 *data;

	if (!note) {
		stp_count_loss(STP_LOSS_RETURN, NULL, 1);
		return;
	}
	note->returns = NULL;
	note->call = *call;
	data = note->entry_data;
	for (const struct link *link = returns; link; link = link->next) {
		const struct stp_site *site = link->site;
		struct stp_context *c;

		if (!site->entry_handler)
			continue;
		c = begin_hit(call, site);
		if (!c)
			return;
		c->entry_data = data;
		data[0] = 0;
		if (site->entry_size > sizeof(u64))
			memset(data, 0, site->entry_size);
		/* Its return would see zeros. */
		if (!stp_hit_try(c, site->entry_handler))
			return;
		data += entry_words(site);
	}
	note->returns = returns;
}

STP_INLINE void enter(bool has_entries, bool has_returns)
{
	u32 given = stp_number_or_result_of_call(), number = min(given, UNKNOWN);
	const struct watch *watch;
	struct call call;

	if (!is_watched[number])
		return;
	find_registers();
	call.number = (s32)given;
	call.is_32_bit = stp_in_32_bit_syscall();
	call.socket_argument_count = 0;
	if (call.is_32_bit && call.number == STP_SOCKETCALL_32 && STP_SOCKETCALL_32 >= 0)
		number = open_socketcall(&call);
	watch = &watches[number][call.is_32_bit];
	for (const struct link *link = watch->entries; has_entries && link; link = link->next) {
		struct stp_context *c = begin_hit(&call, link->site);

		if (c)
			stp_hit_run(c, link->site->handler);
	}
	if (has_returns && watch->returns && stp_session_is_running())
		note_call(&call, watch->returns);
}

/* The host takes the one of these three that does just what the script needs. */

void stp_bpf_on_syscall_entry(void)
{
	enter(true, false);
}

void stp_bpf_on_syscall_note(void)
{
	enter(false, true);
}

void stp_bpf_on_syscall_entry_and_note(void)
{
	enter(true, true);
}

void stp_bpf_on_syscall_return(void)
{
	struct note *note = stp_find_row(&notes, bpf_task());
	const struct link *link;
	u64 *data;

	if (!note)
		return;
	find_registers();
	link = note->returns;
	note->returns = NULL;
	for (data = note->entry_data; link; link = link->next) {
		struct stp_context *c = begin_hit(&note->call, link->site);

		if (!c)
			break;
		c->state.arguments[STP_SYSCALL_RESULT] = stp_number_or_result_of_call();
		c->entry_data = data;
		stp_hit_run(c, link->site->handler);
		data += entry_words(link->site);
	}
	stp_release_row(&notes, &note->row);
}

/* Tables */

static bool never_returns(bool is_32_bit, int number)
{
	if (is_32_bit)
		return number == STP_EXIT_32 || number == STP_EXIT_GROUP_32;
	return number == __NR_exit || number == __NR_exit_group;
}

static void add_link(struct link *link, const struct stp_site *site, bool is_32_bit, int number)
{
	const struct link **list;
	struct watch *watch;

	if (number < 0 || (site->syscall.is_return && never_returns(is_32_bit, number)))
		return;
	number = min(number, UNKNOWN);
	watch = &watches[number][is_32_bit];
	list = site->syscall.is_return ? &watch->returns : &watch->entries;
	*link = (struct link){ site, *list };
	*list = link;
	is_watched[number] = true;
}

static bool link_site(const struct stp_site *site)
{
	int count = site->syscall.is_any ? UNKNOWN + 1 : 1;
	struct link *link = stp_platform_allocate(2 * count * sizeof(*link));

	for (int i = 0; link && i < count; i++) {
		add_link(link++, site, false, site->syscall.is_any ? i : site->syscall.number);
		add_link(link++, site, true, site->syscall.is_any ? i : site->syscall.number_32);
	}
	return link;
}

static void watch_socketcall(int socketcall)
{
	for (size_t i = 0; i != ARRAY_SIZE(socket_calls); i++) {
		const struct watch *watch = &watches[socket_calls[i].number][true];

		if (watch->entries || watch->returns)
			is_watched[socketcall] = true;
	}
}

static bool make_room_for_notes(void)
{
	u64 wanted = stp_script.limits.active_returns, count = LEAST_NOTES, bytes = 0;
	u64 usual_bytes = stp_script.limits.memory_bytes ? 0 : USUAL_BYTES;

	for (int i = 0; i < 2 * (UNKNOWN + 1); i++) {
		/* With a word to spare, which is cleared whatever the size. */
		u64 own_bytes = sizeof(struct note) + sizeof(u64);

		for (const struct link *at = watches[i / 2][i % 2].returns; at; at = at->next) {
			own_bytes += entry_words(at->site) * sizeof(u64);
			bytes = own_bytes > bytes ? own_bytes : bytes;
			if (at->site->syscall.max_active > wanted)
				wanted = at->site->syscall.max_active;
		}
	}
	if (!bytes)
		return true;
	while (count < MOST_NOTES && (count < 2 * wanted || 2 * count * bytes <= usual_bytes))
		count *= 2;
	return stp_create_thread_table(&notes, count, bytes);
}

/* For a script that looks at none. */
void stp_bpf_on_syscall_skip_arguments(void)
{
	skips_arguments = true;
}

/* For programs that get a tracepoint's record, and not its arguments. */
void stp_bpf_on_syscall_use_records(void)
{
	is_given_no_registers = true;
}

bool stp_bpf_on_syscall_prepare(void)
{
	/* Backwards, so that each list comes out in the script's order. */
	for (u32 i = stp_script.site_count; i-- > 0;) {
		const struct stp_site *site = &stp_script.sites[i];

		if (site->family == STP_FAMILY_SYSCALL && !link_site(site))
			return false;
	}
	watch_socketcall(STP_SOCKETCALL_32);
	return make_room_for_notes();
}
