# example: marklatency
# stap: $FIXTURES/task-chores job__start job__done --label=2
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
events "$FIXTURES/task-chores spans" '^span '
