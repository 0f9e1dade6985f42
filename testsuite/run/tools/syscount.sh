# example: syscount
# stap: --name=chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$1 == "clock_nanosleep" { print $1, $2, $3, ($4 >= 100000), ($5 >= 1980 && $6 >= $5) }'; }
each_way "$FIXTURES/chores naps"
events "$FIXTURES/chores naps" nanosleep

cp "$FIXTURES/crowds" many-chores
as_command "./many-chores threads 3000"
awk '$1 == "read" { print $1, $2 }' output
