# shellcheck shell=bash
# For the tools under --cgroup. The target is /chosen, and its members are below that.

mkdir groups
mount -t cgroup2 none groups
mkdir -p groups/chosen/below

# as_member COMMAND...
as_member() (
  echo 0 >groups/chosen/below/cgroup.procs
  "$@"
)

# The tool ends with its cgroup.
remove_cgroup() {
  rmdir groups/chosen/below groups/chosen
  # shellcheck disable=SC2154 # ways.sh sets it.
  wait "$tool"
  umount groups
}
