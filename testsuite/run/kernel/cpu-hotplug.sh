# A processor that comes online late, or for a second time, is traced like any other.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
online=/sys/devices/system/cpu/cpu1/online ratio=/proc/sys/vm/overcommit_ratio
all_fire() {
  taskset -c 1 sh -c "cat $ratio >$ratio"
  grep -q all "$(script_file kinds)"
}
echo 0 >$online
start_script
echo 1 >$online
eventually all_fire
echo 0 >$online
echo >"$(script_file kinds)"
echo 1 >$online
eventually all_fire
stop_script
sort output | uniq -c
