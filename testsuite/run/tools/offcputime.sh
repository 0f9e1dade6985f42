# example: offcputime
# needs: module
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk -v most=$((SECONDS + 1))000000 '/^task-chores;.+;wait_for_lock;.*;(do_syscall_64|do_el0_svc);.*futex.*;schedule;__schedule / { all += $NF }
  END { print "between 0.3 s and the whole run:", (all >= 300000 && all < most) }'; }
each_way "$FIXTURES/task-chores lock"

# through_the_run CHORE PATTERN [everywhere]: it is asleep before the tool starts, and still is when that ends.
through_the_run() {
  rm -f stuck
  "$FIXTURES/task-chores" "$1" for-ever &
  local sleeper=$!
  wait_for stuck
  if (($# > 2)); then start; else start -x "$sleeper"; fi
  sleep 0.3
  stop
  awk -v "chore=$1" "/$2/"' { all += $NF } END { print chore ":", (all >= 300000) }' output
  kill "$sleeper"
}
through_the_run lock 'futex.*;schedule;'
grep -c ';wait_for_lock;' output
through_the_run lock 'futex.*;schedule;' everywhere
grep -c '^task-chores;_start;.*;main;.*pause' output
through_the_run vfork 'kernel_clone.*;schedule;'
