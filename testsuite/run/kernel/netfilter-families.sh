# IPv6, ARP and bridge hooks, and priorities, in a network namespace of the test's own.
if [[ -z ${IS_INSIDE-} ]]; then
  modprobe -a veth bridge
  IS_INSIDE=1 exec unshare --net --mount bash "$0"
fi
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
ip() { busybox ip "$@"; }
mount -t sysfs sysfs /sys
ip link set lo up
# The kernel names the other end veth0.
ip link add veth1 type veth
ip link add bridge0 type bridge
ip link set veth1 address 02:00:00:00:00:01 up
ip link set veth0 master bridge0 up
ip link set bridge0 address 02:00:00:00:00:02 up
ip address add 10.9.8.1/24 dev veth1
start_script
printf hi >/dev/udp/::1/4001
printf hi >/dev/udp/127.0.0.1/4002
printf unanswered >/dev/udp/10.9.8.2/4003
eventually grep -q 'arp .bridge0' output
echo 1 >/sys/class/net/bridge0/bridge/stp_state
eventually grep -q stp output
stop_script
cat output
