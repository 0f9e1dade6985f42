# A process that hits a probe in a new file has its names at once if staprun is well, and never waits if it is not.
# stderr: servers of DEBUGINFOD_URLS are not answering
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
name=$(basename "$MODULE" .ko)
copy_anew() {
  rm -f newcomer
  cp "$FIXTURES/${1:-newcomer}" newcomer
}
caller() { ./newcomer "$@" && cat "$(script_file caller)"; }
is_named() { [[ $(caller) == introduce ]]; }
is_stopped() { ! grep -h '^State:' "/proc/$script/task/"*/status | grep -qv stopped; }
is_frozen() { grep -q 'frozen 1' groups/ice/cgroup.events; }
attach() {
  staprun -A -o output "$name" &
  script=$!
  eventually is_named
}

echo "- detached"
staprun -L "$MODULE" 2>/dev/null
copy_anew
caller without-waiting
attach

echo "- well"
copy_anew
caller

echo "- stopped"
signal_script STOP
eventually is_stopped
copy_anew
caller without-waiting
signal_script CONT
caller

echo "- frozen"
mkdir groups
mount -t cgroup2 none groups
mkdir groups/ice
echo "$script" >groups/ice/cgroup.procs
echo 1 >groups/ice/cgroup.freeze
eventually is_frozen
copy_anew
caller without-waiting
echo "$script" >groups/cgroup.procs
rmdir groups/ice
umount groups

echo "- killed"
signal_script KILL
wait_for_script 2>/dev/null || true
copy_anew
caller without-waiting
staprun -d "$name"

echo "- behind a stalled pipe"
mkfifo pipe
exec 5<>pipe
staprun "$MODULE" >pipe &
script=$!
eventually test -e "$(script_file flood)"
flood() { echo >"$(script_file flood)"; }
for _ in {1..20}; do eventually flood 2>/dev/null; done
is_stalled() { ! dd if=/dev/zero of=pipe bs=4096 count=1 oflag=nonblock 2>/dev/null; }
eventually is_stalled
echo >"$(script_file flood)"
copy_anew
caller
cat <&5 >/dev/null &
reader=$!
signal_script TERM
wait_for_script
kill "$reader"

echo "- with a debuginfod server that stalls"
mkfifo announcement answer
"$FIXTURES/debug-server" "$FIXTURES/newcomer" 0<>answer >announcement &
server=$!
read -r port <announcement
export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=0 no_proxy=127.0.0.1
copy_anew newcomer-bare
start_script_everywhere --symbols newcomer
caller
echo "- and then answers"
echo >answer
eventually is_named
kill "$server"
echo "- another copy, from the cache"
copy_anew newcomer-bare
caller
signal_script TERM
wait_for_script
