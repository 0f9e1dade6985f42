# Each packet over loopback is received in a softirq of its sender's.
# example: irqtime
# needs: CONFIG_CGROUPS
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# shellcheck source=testsuite/run/tools/data/cgroups.sh
source "$TEST_DIR/data/cgroups.sh"
send() { for ((sent = 0; sent < $1; sent++)); do echo lost >/dev/udp/127.0.0.1/9; done; }
start --cgroup /chosen
send 500
as_member send 20
remove_cgroup
awk '$2 == "NET_RX" { print "only the member'"'"'s:", ($3 > 0 && $3 <= 2 * 20) }' output
