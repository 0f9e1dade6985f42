# Which processes BPF takes with -c, -x and --cgroup. A thread that is there already begins when it wakes.
# needs: bpf CONFIG_CGROUPS
# stderr: WARNING: 1 threads slept from start to end and ran no begin probe
# shellcheck source=testsuite/run/kernel/data/background.sh
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
knocker=$FIXTURES/knocker
mkfifo ready go

echo "- a child and an orphan of the target, but no stranger"
(read -r <go && "$knocker" 1 && echo >ready) &
cat >family <<SCRIPT
echo >go; read line <ready
$knocker 2
( (read line <go; $knocker 3; echo >ready) & )
echo >go; read line <ready
SCRIPT
staprun -c 'sh family' "$MODULE"

is_asleep() { (($(cat "/proc/$1"/task/*/status | grep -c '^State:.S') == 2)); }
start_sleeper() {
  "$knocker" "$1" wait <go >ready &
  sleeper=$!
  read -r <ready
  eventually is_asleep "$sleeper"
}
finish() {
  signal_script TERM
  wait_for_script
  cat output
}
exec 5<>go

echo "- a process that is asleep already"
start_sleeper 4
start_script_everywhere -x "$sleeper"
echo >&5
wait "$sleeper"
finish

echo "- one that never wakes"
start_sleeper 5
start_script_everywhere -x "$sleeper"
finish
echo >&5
wait "$sleeper"

echo "- those under a cgroup"
mkdir groups
mount -t cgroup2 none groups
mkdir -p groups/pod/web groups/outside
run_in() { (echo "$BASHPID" >"groups/$1/cgroup.procs" && exec "$knocker" "$2"); }
start_script_everywhere --cgroup "$PWD/groups/pod"
run_in pod 6
run_in outside 7
run_in pod/web 8
finish
rmdir groups/{pod/web,pod,outside}
umount groups
