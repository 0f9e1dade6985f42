# shellcheck shell=bash
# What the stress tests share. When a test ends, this prints whatever its scripts have left in the kernel.
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"

# amount SHORT LONG: the one for this form of the suite.
amount() {
  if [[ -n ${SPILE_LONG-} ]]; then echo "$2"; else echo "$1"; fi
}

# rounds SHORT LONG: the numbers from 1 to that amount.
rounds() {
  seq "$(amount "$@")"
}

# Runs a workload beside the rest of the test.
in_background() {
  "$@" &
  workloads+=("$!")
}

stop_workloads() {
  local workload
  for workload in "${workloads[@]}"; do
    kill "$workload"
    wait "$workload" || (($? == 128 + 15)) || echo "a workload failed"
  done
  workloads=()
}

# Starts the test's script with no target, and returns when its procfs file `state` has appeared.
launch() {
  staprun -o output "$MODULE" "$@" &
  script=$!
  eventually test -e "$(script_file state)"
}

halt() {
  kill "$script"
  wait "$script" || echo "staprun ended with $?"
}

state_is() {
  local state
  read -r state <"$(script_file state)" && [[ $state == "$1" ]]
}

# Once a module has gone, an address in it has no name.
leftovers() {
  cat /sys/module/ledger/parameters/unfreed /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions
  grep -hE ' 0xffff(ffff[a-f]|[8-e][0-9a-f]{4})[0-9a-f]{7}[ +]|spile' /proc/vmallocinfo /sys/devices/system/cpu/hotplug/states || true
  compgen -G '/sys/module/case_*' || true
  compgen -G '/proc/systemtap/*' || true
}

nothing_is_left() {
  [[ $(leftovers) == "$leftovers_at_first" ]]
}

finish() {
  stop_workloads
  eventually nothing_is_left || diff <(echo "$leftovers_at_first") <(leftovers)
}

workloads=()
leftovers_at_first=$(leftovers)
trap finish EXIT
