# example: capable
# stap: --unaudited
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/task-chores denied"
awk '$2 == "task-chores" { print $3, $4, $5 }' output
