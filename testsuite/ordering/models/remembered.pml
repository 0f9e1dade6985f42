/* The sequence lock of a process's remembered mappings. An entry has two words, which must agree. */
#define version 0
#define start 1
#define fingerprint 2
#define PLACES 3
#define CPUS 3
#include "memory.inc"

proctype writer() {
  byte before, is_mine;

  load(before, version, RELAXED);
  before % 2 == 0;
  exchange(is_mine, version, before, before + 1, BARRIER); /* linux/userspace/remembered.c: cmpxchg(&process->version, */
  is_mine;
  store(start, _pid, RELAXED);
  store(fingerprint, _pid, RELAXED);
  store(version, before + 2, RELEASE) /* linux/userspace/remembered.c: smp_store_release(&process->version, */
}

proctype reader() {
  byte before, after, one, other;

  load(before, version, ACQUIRE); /* linux/userspace/remembered.c: smp_load_acquire(&process->version) */
  before % 2 == 0;
  load(one, start, RELAXED);
  load(other, fingerprint, RELAXED);
  read_barrier(BARRIER); /* linux/userspace/remembered.c: smp_rmb() */
  load(after, version, RELAXED);
  assert(after != before || one == other)
}

init { choose_weakening(); atomic { run writer(); run writer(); run reader() } }
