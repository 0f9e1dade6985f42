# example: capable
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "task-chores" { print $3, $4, $5 }'; }
each_way "$FIXTURES/task-chores denied"
events "$FIXTURES/task-chores denied" chroot
