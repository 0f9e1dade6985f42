# A tool keeps to the cgroup, takes in a process that joins it, and ends when it is removed.
# example: opensnoop
# needs: CONFIG_CGROUPS
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# shellcheck source=testsuite/run/tools/data/cgroups.sh
source "$TEST_DIR/data/cgroups.sh"
start --cgroup /chosen
(
  : >by-outsider
  echo 0 >groups/chosen/below/cgroup.procs
  : >by-member
  (: >by-child)
  echo 0 >groups/cgroup.procs
  : >by-leaver
)
remove_cgroup
grep -o 'by-.*' output
