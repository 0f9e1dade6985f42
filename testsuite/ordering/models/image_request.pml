/* A handler asks for an image's tables. The request is never lost, and a thread that waits for them finds them. */
#define mapped_file 0
#define are_wanted 1
#define tables 2
#define is_settled 3
#define PLACES 4
#define CPUS 2
#include "memory.inc"

bool has_asked, has_looked, was_found;

proctype thread() {
  byte unused, has_waited, has_tables;

  exchange(unused, mapped_file, 0, 1, BARRIER); /* linux/userspace/image_requests.c: xchg(&image->mapped_file, get_file( */
  store(are_wanted, 1, RELAXED);
  has_asked = true;
  load(has_waited, is_settled, ACQUIRE); /* linux/userspace/mappings.c: smp_load_acquire(&mapping.image->is_settled) */
  has_waited;
  load(has_tables, tables, RELAXED);
  assert(has_tables)
}

proctype server() {
  byte unused;

  store(are_wanted, 0, RELAXED);
  full_barrier(BARRIER); /* linux/userspace/image_requests.c: smp_store_mb(are_wanted, false) */
  load(was_found, mapped_file, RELAXED);
  has_looked = true;
  was_found;
  exchange(unused, tables, 0, 1, BARRIER); /* linux/userspace/images.c: xchg(&image->tables, tables) */
  store(is_settled, 1, RELAXED)
}

init {
  choose_weakening();
  atomic { run thread(); run server() }
  has_asked && has_looked;
  assert(was_found || LAST(are_wanted).value)
}
