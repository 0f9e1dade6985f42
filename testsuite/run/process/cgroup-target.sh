# --cgroup probes the container's own file, in the processes that are under the cgroup at each moment.
# needs: module CONFIG_CGROUPS
# stderr: build ID mismatch
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
# shellcheck source=testsuite/run/process/data/containers.sh
source "$TEST_DIR/data/containers.sh"
make_image first service 1
make_image second service-second 2
mkdir -p groups/pod/web/late
start_container other second pod/other
start_container web first pod/web
start_container guest first outside 9<groups/pod/web/late
show() {
  local group edits=
  for group in pod pod/web pod/web/late; do
    edits+="s|\([,d]\) $(stat -c %i "groups/$group")\b|\1 ID of $group|;"
  done
  sed "$edits" output
}

grep ^0:: "/proc/${pids[web]}/cgroup"
start_script_everywhere --cgroup /pod/web
eventually grep -q begins output
ask web 2
ask other 3
ask guest 4
ask guest -5
# It begins while it sleeps.
move guest pod/web/late
has_begun() { (($(grep -c begins output) == $1)); }
eventually has_begun 3
ask guest 6
move guest outside
ask guest 7
ask web 8
move guest pod/web
ask guest 9
start_container new first pod/web/late
signal_script TERM
wait_for_script
show

echo "among two builds, by its folder:"
move guest outside
move new outside
start_script --cgroup "$PWD/groups/pod"
eventually has_begun 2
ask other 10
ask web 11
stop_script
show | sort

echo "the other build alone:"
with_status staprun --cgroup pod/other "$MODULE"
with_status staprun -x "${pids[other]}" "$MODULE"
