# example: dropwatch
# stap: 1000
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# Nothing listens on this port of the guest's.
echo 'for _ in 1 2 3 4 5; do echo lost >/dev/udp/127.0.0.1/9; done; echo lost >/dev/udp/::1/9' >send
# A kernel with no list of reasons gives "?".
reason=NO_SOCKET
grep -qa SKB_DROP_REASON_NO_SOCKET /sys/kernel/btf/vmlinux || reason='[?]'
plain() { sed -E "s/(__)?udp4?(v?6)?(_lib)?_rcv/udp_rcv/; s/([ \"])$reason([ \"])/\1REASON\2/; s/\]:[0-9]+ >/]:PORT >/"; }
no_ports() { awk '$1 == "Udp:" && $3 ~ /[0-9]/ { print $3 }' /proc/net/snmp; }
before=$(no_ports)
as_command "bash send"
grep -F :9 output | plain
echo "the kernel counts $(($(no_ports) - before))"
events "bash send" 127.0.0.1 | grep UDP | plain
