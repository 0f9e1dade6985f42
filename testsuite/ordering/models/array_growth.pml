/* An array grows from one bucket to four, and moves its one element, during a lookup. */
#define mask 0
#define bucket_count 1
#define keys 2
#define bucket(index) (3 + (index))
#define PLACES 7
#define CPUS 2
#include "memory.inc"

#define UNWRITTEN 0
#define EMPTY 1
#define ELEMENT 2
#define HASH_OF_ELEMENT 2

proctype adder() {
  byte index, new_mask, source, place;

  store(keys, 1, RELAXED);
  store(bucket(0), ELEMENT, RELEASE); /* core/map.c: __atomic_store_n(bucket, element, __ATOMIC_RELEASE) */
  for (index : 1 .. 3) {
    new_mask = (index > new_mask -> 2 * new_mask + 1 : new_mask);
    source = index & new_mask >> 1;
    place = ((HASH_OF_ELEMENT & new_mask) == index -> index : place);
    if
    :: place == source || place == index ->
       store(bucket(place), ELEMENT, RELEASE); /* core/map.c: __atomic_store_n(*end, element, __ATOMIC_RELEASE) */
       store(bucket(source + index - place), EMPTY, RELAXED)
    :: else -> store(bucket(source), EMPTY, RELAXED); store(bucket(index), EMPTY, RELAXED)
    fi;
    store(mask, new_mask, RELEASE); /* core/map.c: __atomic_store_n(&table->mask, mask, __ATOMIC_RELEASE) */
    store(bucket_count, index + 1, RELEASE) /* core/map.c: __atomic_store_n(&table->bucket_count, index + 1, __ATOMIC_RELEASE) */
  }
}

proctype finder() {
  byte index, seen_mask, count, first, has_keys;

  select (index : 0 .. 3);
  load(seen_mask, mask, ACQUIRE); /* abi/lookup.h: __atomic_load_n(&table->mask, __ATOMIC_ACQUIRE) */
  index = index & seen_mask;
  load(count, bucket_count, ACQUIRE); /* abi/lookup.h: __atomic_load_n(&table->bucket_count, __ATOMIC_ACQUIRE) */
  index = (index >= count -> index & seen_mask >> 1 : index);
  load(first, bucket(index), ACQUIRE); /* abi/lookup.h: __atomic_load_n(stp_bucket_of(table, hash), __ATOMIC_ACQUIRE) */
  assert(first != UNWRITTEN);
  first == ELEMENT;
  load(has_keys, keys, RELAXED);
  assert(has_keys)
}

init {
  choose_weakening();
  LAST(bucket_count).value = 1;
  LAST(bucket(0)).value = EMPTY;
  atomic { run adder(); run finder() }
}
