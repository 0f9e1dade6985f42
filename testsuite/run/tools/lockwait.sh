# example: lockwait
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
frame=wait_for_lock
check() { awk -v most=$((SECONDS + 1))000000 -v frame=$frame '$0 ~ "^task-chores;.+;" frame "[; ]" { all += $NF } /nanosleep|pause/ { print }
  END { print "between 0.3 s and the whole run:", (all >= 300000 && all < most) }'; }
# Under BPF with no target, a program's first stacks would come before its tables do.
[[ $MODULE != *.bo ]] || known_files=(--symbols="$FIXTURES/task-chores" --symbols="/lib/$HOSTTYPE-linux-gnu/libc.so.6")
each_way "$FIXTURES/task-chores lock"
events "$FIXTURES/task-chores lock" wait_for_lock | sed -E 's/"stack":".*;(wait_for_lock);[^"]*"/"stack":"\1"/; s/:[0-9]+/:N/' | sort -u

echo "one that waits through the whole run"
"$FIXTURES/task-chores" lock for-ever &
sleeper=$!
wait_for stuck
switches() { cat "/proc/$sleeper"/task/*/status | awk '/^voluntary/ { all += $2 } END { print all }'; }
set +f
before=$(switches)
start -x "$sleeper"
if [[ $MODULE == *.bo ]]; then
  # BPF wakes no thread, and gets only the kernel's frames.
  frame=do_futex
else
  until (($(switches) >= before + 2)); do sleep 0.05; done
fi
sleep 0.3
stop
check <output
kill "$sleeper"
