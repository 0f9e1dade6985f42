# A tool keeps to the cgroup, takes in a process that joins it, and ends when it is removed.
# example: opensnoop
# needs: CONFIG_CGROUPS
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
mkdir groups
mount -t cgroup2 none groups
mkdir -p groups/chosen/below
start --cgroup /chosen
(
  : >by-outsider
  echo 0 >groups/chosen/below/cgroup.procs
  : >by-member
  (: >by-child)
  echo 0 >groups/cgroup.procs
  : >by-leaver
)
rmdir groups/chosen/below groups/chosen
wait "$tool"
umount groups
grep -o 'by-.*' output
