/* An output ring with room for one record. Its reader comes and goes, and in its absence the writer drops the oldest. */
#define bytes 0
#define written 1
#define consumed 2
#define is_open 3
#define is_overwriting 4
#define PLACES 5
#define CPUS 2
#include "memory.inc"

proctype writer() {
  byte count, start, has_reader, tries;

  for (tries : 1 .. 3) {
    load(start, consumed, ACQUIRE); /* linux/transport/trace.c: smp_load_acquire(&ring->consumed) */
    if
    :: start < count ->
       store(is_overwriting, 1, RELAXED);
       full_barrier(BARRIER); /* linux/transport/trace.c: smp_store_mb(ring->is_overwriting, true) */
       load(has_reader, is_open, ACQUIRE); /* linux/transport/trace.c: smp_load_acquire(&ring->is_open) */
       if
       :: !has_reader -> use(bytes); start = count; store(consumed, start, RELAXED)
       :: else
       fi;
       store(is_overwriting, 0, RELEASE) /* linux/transport/trace.c: smp_store_release(&ring->is_overwriting, false) */
    :: else
    fi;
    if
    :: start == count ->
       use(bytes);
       count++;
       store(written, count, RELEASE) /* linux/transport/trace.c: smp_store_release(&ring->written, */
    :: else
    fi
  }
}

proctype reader() {
  byte must_wait, start, stop;

  store(is_open, 1, RELAXED);
  full_barrier(BARRIER); /* linux/transport/trace.c: smp_mb() */
  load(must_wait, is_overwriting, ACQUIRE); /* linux/transport/trace.c: smp_load_acquire(&ring->is_overwriting) */
  !must_wait;
  load(stop, written, ACQUIRE); /* linux/transport/trace.c: smp_load_acquire(&ring->written) */
  load(start, consumed, RELAXED);
  assert(start <= stop);
  start < stop;
  use(bytes);
  store(consumed, start + 1, RELEASE); /* linux/transport/trace.c: smp_store_release(&ring->consumed, */
  store(is_open, 0, RELEASE) /* linux/transport/folder.c: clear_bit_unlock(0, is_open) */
}

init { choose_weakening(); atomic { run writer(); run reader() } }
