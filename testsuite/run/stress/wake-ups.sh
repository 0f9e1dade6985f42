# module: ledger
# Under load, the tracepoints of the scheduler, the timers and the allocator print, warn, run a command and exit.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
for _ in $(rounds 1 10); do
  for last in sched_switch sched_wakeup hrtimer_start timer_start kmalloc; do
    staprun "$MODULE" "last=$last" >output 2>errors
    echo "$last: $? $(grep -cx "$last" output) $(grep -cx "WARNING: $last" errors) $(<commands)"
  done
done | sort -u
