/* The queue of messages to staprun, with room for one entry, and two senders. */
#define payload 0
#define message_bytes 1
#define claimed 2
#define consumed 3
#define PLACES 4
#define CPUS 3
#include "memory.inc"

proctype sender() {
  byte start, position, has_room;

  load(start, consumed, ACQUIRE); /* linux/transport/control.c: smp_load_acquire(&consumed) */
  load(position, claimed, RELAXED);
  assert(position >= start);
  position == start;
  exchange(has_room, claimed, position, position + 1, RELAXED);
  has_room;
  use(payload);
  store(message_bytes, 1, RELEASE) /* linux/transport/control.c: smp_store_release(&entry_at(position)->message_bytes, */
}

proctype reader() {
  byte count, is_complete;

  for (count : 1 .. 2) {
    load(is_complete, message_bytes, ACQUIRE); /* linux/transport/control.c: smp_load_acquire(&entry_at( */
    is_complete;
    use(payload);
    store(message_bytes, 0, RELAXED);
    store(consumed, count, RELEASE) /* linux/transport/control.c: smp_store_release(&consumed, end) */
  }
}

init { choose_weakening(); atomic { run sender(); run sender(); run reader() } }
