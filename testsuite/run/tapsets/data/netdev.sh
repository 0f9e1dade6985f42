# shellcheck shell=bash
set -e
modprobe dummy numdummies=0
ip -batch - <<'END'
link add spile0 address 02:00:00:00:00:01 type dummy
link set spile0 mtu 1400 address 02:00:00:00:00:fe
link set spile0 up
link set spile0 promisc on
link set spile0 promisc off
END
/tmp/spile-fixtures/subsystems interface
ip link delete spile0
/tmp/spile-fixtures/loopback
