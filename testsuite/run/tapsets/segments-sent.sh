# The counts of segments are those of /proc/net/snmp, in a workload with a refusal, a reset and a retransmission.
counters() { awk '$1 == "Tcp:" && $2 ~ /[0-9]/ { print $12, $13 }' /proc/net/snmp; }
if [[ -z ${IS_INSIDE-} ]]; then IS_INSIDE=1 exec unshare --net "$SOURCE_DIR/testsuite/tools/strict-shell" "$0"; fi
busybox ip link set lo up
staprun -o counted -c "$FIXTURES/subsystems connections" "$MODULE"
diff <(counters) counted && echo equal
