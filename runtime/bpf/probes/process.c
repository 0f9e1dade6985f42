// SPDX-License-Identifier: GPL-2.0
/*
 * The life and the system calls of processes and threads. A fork is traced in the parent, and a
 * process may have started before the script, so those threads begin as they next enter or leave a
 * system call, or leave their CPU.
 */
#include "../programs.h"
#include "../stack_room.h"
#include "../syscalls/arguments.h"
#include "../tasks.h"
#include "../thread_table.h"

#define MOST_THREADS (1 << 15)

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_FORKNOEXEC 0x40

#define BEGIN_EVENTS (BIT(STP_PROCESS_BEGIN) | BIT(STP_THREAD_BEGIN))
#define LIFE_EVENTS (BEGIN_EVENTS | BIT(STP_PROCESS_END) | BIT(STP_THREAD_END))

struct member {
	const struct stp_site *site;
	struct stp_process_filter filter;
	struct member *next;
};

/* One that a site of the life cycle is for. By its end, the kernel has forgotten its program. */
struct thread {
	struct stp_thread_row row;
	u64 program;
	bool has_begun;
};

static struct member *members[STP_PROCESS_SYSCALL_RETURN + 1];
static struct stp_thread_table threads;
static u64 threads_missed;

STP_INLINE u64 program_of(u64 task)
{
	return stp_program_in(STP_PEEK(u64, task, task_struct, mm));
}

STP_INLINE bool takes_program(const struct member *member, u64 program)
{
	return !member->filter.programs || stp_is_among_inodes(program, member->filter.programs);
}

/* They take the place of the tracepoint's arguments. */
STP_INLINE u64 *copy_registers(u64 from)
{
	bpf_read_kernel(stp_runner->shared.words, STP_REGISTER_COUNT * sizeof(u64), from);
	return stp_runner->shared.words;
}

/* Life */

static STP_NOT_INLINE void run_event(enum stp_process_event of_process,
				     enum stp_process_event of_thread, u64 program)
{
	u64 ids = bpf_pid_and_tid();
	const struct member *member = members[ids >> 32 == (u32)ids ? of_process : of_thread];

	for (; member; member = member->next) {
		struct stp_context *c;

		if (!takes_program(member, program) ||
		    !stp_takes_current_process(member->filter.pid))
			continue;
		c = stp_hit_begin_with_room(member->site, _STP_PROBE_HANDLER_UTRACE,
					    copy_registers(stp_saved_user_registers()));
		if (c)
			stp_hit_run(c, member->site->handler);
	}
}

STP_INLINE void begin_thread(struct thread *thread)
{
	if (!thread || thread->has_begun || !stp_session_is_running())
		return;
	thread->has_begun = true;
	run_event(STP_PROCESS_BEGIN, STP_THREAD_BEGIN, thread->program);
}

/* It may have been killed before it could begin. */
static void end_thread(void)
{
	struct thread *thread = stp_find_row(&threads, bpf_task());
	u64 program;

	if (!thread)
		return;
	begin_thread(thread);
	program = thread->program;
	stp_release_row(&threads, &thread->row);
	run_event(STP_PROCESS_END, STP_THREAD_END, program);
}

/* A process may join the target cgroup later, so that is asked only at each event. */
static bool is_probed(s32 process, u64 program)
{
	bool is_target = stp_target_cgroup || !stp_session.target || stp_target_set_has(process);

	for (int event = 0; event < STP_PROCESS_SYSCALL; event++) {
		for (const struct member *at = members[event]; at; at = at->next) {
			if (takes_program(at, program) &&
			    (at->filter.pid ? at->filter.pid == process : is_target))
				return process != stp_session.controller;
		}
	}
	return false;
}

static struct thread *follow_if_probed(u64 task)
{
	struct thread *thread = stp_find_row(&threads, task);
	u64 program = program_of(task);

	/* The host may have adopted a task at this address just as it went. */
	if (thread)
		stp_release_row(&threads, &thread->row);
	if (!program ||
	    STP_PEEK(u32, task, task_struct, flags) &
		    (STP_PF_KTHREAD | PF_IO_WORKER | PF_EXITING) ||
	    !is_probed(STP_PEEK(s32, task, task_struct, tgid), program))
		return NULL;
	thread = stp_claim_row(&threads, task);
	if (!thread) {
		__atomic_fetch_add(&threads_missed, 1, __ATOMIC_RELAXED);
		return NULL;
	}
	thread->program = program;
	thread->has_begun = false;
	return thread;
}

void stp_bpf_on_process_fork(void)
{
	follow_if_probed(stp_runner->shared.words[1]);
}

/* One program ends and another begins, before the return from execve. */
void stp_bpf_on_process_exec(void)
{
	end_thread();
	begin_thread(follow_if_probed(bpf_task()));
}

void stp_bpf_on_process_exit(void)
{
	end_thread();
}

/* For a thread that has yet to begin. */
void stp_bpf_on_process_chance(void)
{
	begin_thread(stp_find_row(&threads, bpf_task()));
}

/* System calls */

STP_INLINE void run_call_event(enum stp_process_event event)
{
	u64 saved = stp_saved_registers_of_call(), given = stp_number_or_result_of_call();

	for (const struct member *member = members[event]; member; member = member->next) {
		struct stp_context *c;
		u64 *registers, *words;

		if (!stp_filter_takes_current(&member->filter))
			continue;
		registers = copy_registers(saved);
		c = stp_hit_begin(member->site, _STP_PROBE_HANDLER_UTRACE_SYSCALL, registers);
		if (!c)
			return;
		words = c->state.arguments;
		if (event == STP_PROCESS_SYSCALL) {
			words[0] = (s32)given;
			stp_pick_syscall_arguments(words + 1, registers, stp_in_32_bit_syscall());
		} else {
			words[0] = (s32)stp_peek(saved + STP_SYSCALL_NUMBER_OFFSET, sizeof(s32));
			words[1] = given;
		}
		stp_hit_run(c, member->site->handler);
	}
}

void stp_bpf_on_process_call(void)
{
	run_call_event(STP_PROCESS_SYSCALL);
}

void stp_bpf_on_process_return(void)
{
	run_call_event(STP_PROCESS_SYSCALL_RETURN);
}

/* For the host */

bool stp_bpf_on_process_prepare(void)
{
	const struct stp_site *site;
	unsigned long events = 0;

	stp_for_each_site(site, STP_FAMILY_PROCESS) {
		struct member **last = &members[site->process.event];

		while (*last)
			last = &(*last)->next;
		*last = stp_platform_allocate(sizeof(**last));
		if (!*last)
			return false;
		(*last)->site = site;
		events |= BIT(site->process.event);
	}
	return !(events & LIFE_EVENTS) ||
	       stp_create_thread_table(&threads, MOST_THREADS, sizeof(struct thread));
}

void stp_bpf_on_process_filter(const struct stp_site *site, const stp_u64 *programs, s32 pid)
{
	struct member *member = members[site->process.event];

	while (member->site != site)
		member = member->next;
	member->filter.programs = programs;
	member->filter.pid = pid;
}

/* It is still a copy of staprun, and begins with its exec. */
static bool is_held_command(u64 task)
{
	u64 parent = STP_PEEK(u64, task, task_struct, real_parent);

	return STP_PEEK(s32, task, task_struct, tgid) == stp_session.target &&
	       STP_PEEK(u32, task, task_struct, flags) & PF_FORKNOEXEC &&
	       STP_PEEK(s32, parent, task_struct, tgid) == stp_session.controller;
}

/* For each thread that is running already. */
void stp_bpf_on_process_adopt(u32 pid)
{
	u64 task = stp_task_of_pid(pid);

	if (task && !stp_find_row(&threads, task) && !is_held_command(task))
		follow_if_probed(task);
}

/* Whether a begin probe is still due in that thread. */
bool stp_bpf_on_process_is_dormant(u32 pid, bool is_main_thread)
{
	u64 task = stp_task_of_pid(pid);
	const struct thread *thread = task ? stp_find_row(&threads, task) : NULL;
	const struct member *at = members[is_main_thread ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN];

	if (!thread || thread->has_begun || (stp_target_cgroup && !stp_is_in_target_cgroup(task)))
		return false;
	while (at && !takes_program(at, thread->program))
		at = at->next;
	return at;
}

u64 stp_bpf_on_process_threads_missed(void)
{
	return threads_missed;
}
