# example: gethostlatency
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "net-chores" { print ($3 > 0), $4, $5 }'; }
each_way "$FIXTURES/net-chores names"
events "$FIXTURES/net-chores names" number
