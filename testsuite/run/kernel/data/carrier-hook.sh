# shellcheck shell=bash
# Fires a static function of the module dummy, and says which hook the script has there.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
modprobe dummy numdummies=1
ip link set dummy0 up
start_script
echo "kprobes: $(grep -c dummy_change_carrier /sys/kernel/debug/kprobes/list || true)"
echo 1 >/sys/class/net/dummy0/carrier
stop_script
cat output
rmmod dummy
