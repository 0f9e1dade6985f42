# example: tcpconnect
# needs: CONFIG_MPTCP
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/net-chores talk multipath"
awk 'NR > 1 { print $2, $3, $4 }' output
