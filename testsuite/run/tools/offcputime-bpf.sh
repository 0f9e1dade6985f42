# example: offcputime
# needs: bpf
# Of a thread that was asleep already, BPF gets only the kernel's frames, and those of the scheduler are left out.
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/task-chores lock" >said
awk '/^task-chores;.+;wait_for_lock;.*;(do_syscall_64|do_el0_svc);.*futex.*;schedule;__schedule / { all += $NF }
  END { print "went to sleep:", (all >= 300000) }' output

rm -f stuck
"$FIXTURES/task-chores" lock for-ever &
sleeper=$!
wait_for stuck
start -x "$sleeper"
sleep 0.3
stop
kill "$sleeper"
awk '/futex/ { all += $NF } END { print "was asleep:", (all >= 300000) }' output
