# While its condition is false, a probe is not in the kernel's lists of what is armed.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
mountpoint -q /sys/kernel/tracing || mount -t tracefs trace /sys/kernel/tracing
mountpoint -q /sys/kernel/debug || mount -t debugfs debug /sys/kernel/debug
armed_functions() {
  cut -d' ' -f1 /sys/kernel/tracing/enabled_functions
  awk '!/DISABLED/ { sub(/\+.*/, "", $3); print $3 }' /sys/kernel/debug/kprobes/list
}
functions_are_armed() { [[ $(armed_functions | sort -u | grep -cxE 'vfs_read|do_sys_openat2') == "$1" ]]; }
timers_are_armed() { [[ $(grep -cE 'on_precise_timer|perf_swevent_hrtimer' /proc/timer_list) == "$1" ]]; }
all_have_fired() { [[ $(wc -l <"$(script_file fired)") == 6 ]]; }

start_script
functions_are_armed 0 && timers_are_armed 0 && echo "disarmed at first"
for _ in 1 2; do
  echo 1 >"$(script_file armed)"
  eventually functions_are_armed 2 && eventually timers_are_armed 3 && eventually all_have_fired && echo "armed"
  echo 0 >"$(script_file armed)"
  eventually functions_are_armed 0 && eventually timers_are_armed 0 && echo "disarmed"
  cat "$(script_file fired)"
done
stop_script
