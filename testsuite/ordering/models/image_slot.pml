/* A slot of the table of images is freed, and two handlers want it. Neither may see the last file's tables. */
#define fingerprint 0
#define tables_are_gone 1
#define PLACES 2
#define CPUS 3
#include "memory.inc"

#define FREE 1
#define WANTED 2

proctype evictor() {
  store(tables_are_gone, 1, RELAXED);
  store(fingerprint, FREE, RELEASE) /* linux/userspace/images.c: smp_store_release(&image->fingerprint, FREE) */
}

proctype handler() {
  byte owner, is_first, is_clean;

  load(owner, fingerprint, ACQUIRE); /* linux/userspace/images.c: smp_load_acquire(&image->fingerprint) */
  if
  :: owner != WANTED ->
     load(owner, fingerprint, RELAXED);
     if
     :: owner == FREE -> exchange(is_first, fingerprint, FREE, WANTED, true)
     :: owner == WANTED
     fi;
     read_barrier(BARRIER) /* linux/userspace/images.c: smp_acquire__after_ctrl_dep() */
  :: else
  fi;
  load(is_clean, tables_are_gone, RELAXED);
  assert(is_clean)
}

init { choose_weakening(); atomic { run evictor(); run handler(); run handler() } }
