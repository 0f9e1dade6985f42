# example: dstate
# stap: --interval=0 --threshold=250ms
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
last_frame=schedule
check() { awk -v last=$last_frame '$3 == "task-chores" && /kernel_clone/ {
  print $1 == $2, ($4 >= 250), $5, $6 ~ ";(do_syscall_64|do_el0_svc);.*;" last }'; }
each_way "$FIXTURES/task-chores vfork"
events "$FIXTURES/task-chores vfork" kernel_clone | sed -E 's/"stack":.*//'

echo "one that sleeps through the whole run"
"$FIXTURES/task-chores" vfork for-ever &
sleeper=$!
wait_for stuck
grep ^State "/proc/$sleeper/status"
everywhere "sleep 0.3"
# Of a thread that was asleep already, the kernel gives BPF none of the scheduler's frames.
[[ $MODULE != *.bo ]] || last_frame=kernel_clone
check <output
kill "$sleeper"
