/*
 * CPUs that ThreadSanitizer takes for threads, but that run in turns, in the same order on every
 * run. A change of turn orders nothing, so only the runtime's own barriers do.
 */
#ifndef ORDERING_CPUS_H
#define ORDERING_CPUS_H

#define CPU_COUNT 3

/* Makes the atomic operations on that line relaxed. `file` is the end of a path. */
void weaken(const char *file, int line);
/* Calls `work` on each CPU, and returns once all have finished. */
void run_on_every_cpu(void (*work)(int cpu));
int current_cpu(void);
void let_others_run(void);
unsigned int random_below(unsigned int limit);

#endif
