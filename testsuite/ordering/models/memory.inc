/*
 * Weak memory, as C11 has it. Each place keeps all its stores, and a load may return any that its CPU has not yet seen
 * past. A view says how far that is for each place, and barriers pass views on.
 *
 * A model defines PLACES and CPUS, includes this, and starts its processes after choose_weakening().
 */
#define MOST_STORES 8

typedef View { byte at[PLACES] }
typedef Store { byte value; View view }
typedef Place { byte last; Store stores[MOST_STORES] }
/* `loaded` is what a read barrier would add to `seen`. `fenced` is what was seen at the last full barrier. */
typedef Cpu { View seen, loaded, fenced }

Place memory[PLACES];
Cpu cpus[CPUS];
View at_full_barriers;
hidden byte each;

/* The barriers on this line of the model are left out. */
short weakened;
#define choose_weakening() c_code { now.weakened = atoi(getenv("WEAKENED")); }
#define RELAXED false
#define ACQUIRE (weakened != __LINE__)
#define RELEASE (weakened != __LINE__)
#define BARRIER (weakened != __LINE__)

#define SELF cpus[_pid - 1]
#define LAST(place) memory[place].stores[memory[place].last]
#define SEEN(place) memory[place].stores[SELF.seen.at[place]]

inline merge(to, from) {
  for (each : 0 .. PLACES - 1) {
    to.at[each] = (from.at[each] > to.at[each] -> from.at[each] : to.at[each])
  }
}

inline take_view(place, acquires) {
  merge(SELF.loaded, SEEN(place).view);
  if
  :: acquires -> merge(SELF.seen, SEEN(place).view)
  :: else
  fi
}

inline append(place, new_value, releases) {
  memory[place].last++;
  SELF.seen.at[place] = memory[place].last;
  LAST(place).value = new_value;
  merge(LAST(place).view, SELF.fenced);
  if
  :: releases -> merge(LAST(place).view, SELF.seen)
  :: else
  fi
}

inline fence(is_there) {
  if
  :: is_there ->
     merge(SELF.seen, SELF.loaded);
     merge(SELF.seen, at_full_barriers);
     merge(at_full_barriers, SELF.seen);
     merge(SELF.fenced, SELF.seen)
  :: else
  fi;
  skip
}

inline load(result, place, acquires) {
  atomic {
    do
    :: SELF.seen.at[place] < memory[place].last -> SELF.seen.at[place]++
    :: break
    od;
    skip;
    d_step { result = SEEN(place).value; take_view(place, acquires); skip }
  }
}

inline store(place, new_value, releases) {
  d_step { append(place, new_value, releases); skip }
}

/* smp_mb() */
inline full_barrier(is_there) {
  d_step { fence(is_there) }
}

/* smp_rmb() */
inline read_barrier(is_there) {
  d_step {
    if
    :: is_there -> merge(SELF.seen, SELF.loaded)
    :: else
    fi;
    skip
  }
}

/* cmpxchg(), which orders nothing if it fails. Its store passes on the view of the one that it replaces. */
inline exchange(succeeded, place, old_value, new_value, is_full) {
  d_step {
    succeeded = LAST(place).value == old_value;
    SELF.seen.at[place] = memory[place].last;
    take_view(place, false);
    if
    :: succeeded ->
       fence(is_full);
       append(place, new_value, false);
       merge(LAST(place).view, memory[place].stores[memory[place].last - 1].view);
       fence(is_full)
    :: else
    fi;
    skip
  }
}

/* Plain loads and stores of data that is one CPU's at a time. Every earlier use must happen before this one. */
inline use(place) {
  d_step { assert(SELF.seen.at[place] == memory[place].last); append(place, 1, false); skip }
}
