# example: tcpconnect
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk 'NR > 1 { print $2, $3, $4 }'; }
each_way "$FIXTURES/net-chores talk"
events "$FIXTURES/net-chores talk 6" .
