# needs: CONFIG_VETH CONFIG_DUMMY CONFIG_BRIDGE_NETFILTER
# The forward hooks see what this network namespace routes or bridges for another.
if [[ -z ${IS_INSIDE-} ]]; then
  modprobe -a veth dummy bridge br_netfilter
  IS_INSIDE=1 exec unshare --net --mount bash "$0"
fi
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
mount -t tmpfs none /run
ip -batch - <<'END'
netns add sender
link add bridge0 address 02:00:00:00:00:01 type bridge
link add near master bridge0 up type veth peer name far netns sender
link add spare master bridge0 up type dummy
link add onward up type dummy
link set bridge0 up
address add 10.9.0.1/24 dev bridge0
address add 10.9.1.1/24 dev onward
address add fd00::1/64 dev bridge0 nodad
address add fd01::1/64 dev onward nodad
END
ip -netns sender -batch - <<'END'
link set far up
address add 10.9.0.2/24 dev far
address add fd00::2/64 dev far nodad
neighbour add fd00::1 lladdr 02:00:00:00:00:01 dev far
route add default via 10.9.0.1
route add default via fd00::1
END
echo 1 | tee /proc/sys/net/ipv4/ip_forward >/proc/sys/net/ipv6/conf/all/forwarding

# A link takes a moment to come up.
all_hooks_fire() {
  ip netns exec sender bash -c 'printf hi >/dev/udp/10.9.1.2/4004; printf hi >/dev/udp/fd01::2/4006' 2>/dev/null
  (($(wc -l <output) >= 5))
}
start_script
eventually all_hooks_fire
stop_script
sort output
