# example: killsnoop
# stap: --failed
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/task-chores signals"
awk 'NR > 1 { print $3, $5 }' output
