/* ThreadSanitizer does not watch this file, whose state all the CPUs share. */
#include "cpus.h"

#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "orders.h"

#define STACK_BYTES (256 * 1024)
#define OPERATIONS_PER_TURN 3

/* From sanitizer/tsan_interface.h, which clang-tidy may lack. */
#define WITHOUT_ORDERING 1
void *__tsan_get_current_fiber(void);
void *__tsan_create_fiber(unsigned int flags);
void __tsan_destroy_fiber(void *fiber);
void __tsan_switch_to_fiber(void *fiber, unsigned int flags);

static struct cpu {
	ucontext_t registers;
	void *fiber;
	_Bool has_finished;
} cpus[CPU_COUNT], scheduler, *running = &scheduler;

static char stacks[CPU_COUNT][STACK_BYTES];
static void (*current_work)(int cpu);
static const char *weakened_file;
static int weakened_line;

unsigned int random_below(unsigned int limit)
{
	static unsigned long long state;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (state >> 33) % limit;
}

static void switch_to(struct cpu *next, unsigned int flags)
{
	struct cpu *previous = running;

	running = next;
	__tsan_switch_to_fiber(next->fiber, flags);
	swapcontext(&previous->registers, &next->registers);
}

int current_cpu(void)
{
	return (int)(running - cpus);
}

void let_others_run(void)
{
	if (running != &scheduler)
		switch_to(&scheduler, WITHOUT_ORDERING);
}

static void run_cpu(void)
{
	current_work(current_cpu());
	running->has_finished = 1;
	switch_to(&scheduler, 0);
}

void run_on_every_cpu(void (*work)(int cpu))
{
	current_work = work;
	scheduler.fiber = __tsan_get_current_fiber();
	for (int i = 0; i < CPU_COUNT; i++) {
		cpus[i] = (struct cpu){ .fiber = __tsan_create_fiber(0) };
		getcontext(&cpus[i].registers);
		cpus[i].registers.uc_stack =
			(stack_t){ .ss_sp = stacks[i], .ss_size = STACK_BYTES };
		makecontext(&cpus[i].registers, run_cpu, 0);
	}
	for (int left = CPU_COUNT; left;) {
		struct cpu *next = &cpus[random_below(CPU_COUNT)];

		if (next->has_finished)
			continue;
		switch_to(next, WITHOUT_ORDERING);
		left -= next->has_finished;
	}
	for (int i = 0; i < CPU_COUNT; i++)
		__tsan_destroy_fiber(cpus[i].fiber);
}

void weaken(const char *file, int line)
{
	weakened_file = file;
	weakened_line = line;
}

int order_at(const char *file, int line, int order)
{
	if (!random_below(OPERATIONS_PER_TURN))
		let_others_run();
	return line == weakened_line && strstr(file, weakened_file) ? ORDER_RELAXED : order;
}
