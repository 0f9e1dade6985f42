# example: tcpretrans
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
sent_again() { awk '$1 == "Tcp:" && $13 ~ /[0-9]/ { print $13 }' /proc/net/snmp; }
before=$(sent_again)
everywhere "$FIXTURES/net-chores crowd"
awk -v kernel=$(($(sent_again) - before)) 'NR == 2 { print $1, $2, $3, $4 } NR > 1 { all += $4 }
  END { print "as the kernel counts:", all == kernel }' output
events "$FIXTURES/net-chores crowd" . | sort -u
