# example: faultinject
# stap: -g dummy_change_carrier 16
# needs: module-types
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
modprobe dummy numdummies=1
ip link set dummy0 up
echo 'echo 1 2>&1 >/sys/class/net/dummy0/carrier | grep -o "Device or resource busy"' >change
as_command "bash change"
cat output
rmmod dummy
