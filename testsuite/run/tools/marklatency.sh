# example: marklatency
# stap: $FIXTURES/task-chores job__start job__done
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "task-chores" { print ($3 >= ($4 == "short" ? 1000 : 300000)), $4 } /spans/ { print } /^p50/ { print ($4 >= 300000) }'; }
each_way "$FIXTURES/task-chores spans"
events "$FIXTURES/task-chores spans" .
