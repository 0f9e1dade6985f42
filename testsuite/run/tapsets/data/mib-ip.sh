# shellcheck shell=bash
# Makes this network namespace a router, and sends to it from another: first with forwarding off, and then with it on.
set -e
modprobe -a veth dummy
ip -batch - <<'END'
netns add sender
link add near address 02:00:00:00:00:01 type veth peer name far netns sender
link add narrow mtu 600 type dummy
address add 10.9.0.1/24 dev near
address add 10.9.1.1/24 dev narrow
link set near up
link set narrow up
END
ip -netns sender -batch - <<'END'
address add 10.9.0.2/24 dev far
link set far up
neighbour add 10.9.0.1 lladdr 02:00:00:00:00:01 dev far
route add default via 10.9.0.1
END
echo 1 >/proc/sys/net/ipv4/ipfrag_time
for forwarding in 0 1; do
  echo "$forwarding" >/proc/sys/net/ipv4/ip_forward
  ip netns exec sender /tmp/spile-fixtures/subsystems packets
  # The lone fragment must time out before it is sent again, or the two would share a queue.
  until grep -q '^FRAG: inuse 0' /proc/net/sockstat; do sleep 0.1; done
done
ip netns delete sender
