# example: iotop
# stap: 1000
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "copier" || $2 == "file-chores" { print $2, $3, $4 }'; }
each_way "$FIXTURES/chores copy"
each_way "$FIXTURES/file-chores move"
events "$FIXTURES/file-chores move" .
