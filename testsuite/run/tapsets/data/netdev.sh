# shellcheck shell=bash
set -e
modprobe dummy numdummies=0
ip -batch - <<'END'
link add spile0 address 02:00:00:00:00:01 type dummy
link set spile0 mtu 1400 address 02:00:00:00:00:fe
link set spile0 up
link set spile0 promisc on
link set spile0 promisc off
link set spile0 allmulticast on
END
/tmp/spile-fixtures/subsystems interface
ip link delete spile0
# A device also goes when its namespace does, and takes its peer along.
modprobe veth
ip netns add brief
ip link add spile1 type veth peer name spile2 netns brief
ip netns delete brief
while [[ -e /sys/class/net/spile1 ]]; do sleep 0.05; done
/tmp/spile-fixtures/loopback
