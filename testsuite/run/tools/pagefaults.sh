# example: pagefaults
# stap: --rows=1000
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "toucher" { print $2, $3, $4 }'; }
each_way "$FIXTURES/chores pages"
events "$FIXTURES/chores pages" toucher

as_command "$FIXTURES/task-chores faults" >its-own
awk -v "own=$(<its-own)" '$2 == "faulter" { print "as getrusage() has it:", $3 == own, (own > 100) }' output
