# example: funclatency
# stap: 'kernel.function("hrtimer_nanosleep")' --name=chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk 'NR == 1 { print $1, $2, ($4 >= 2000) } /^p50/ { print ($2 + 0 >= 1980 && $4 >= $2 + 0) }
  /\| *@* *[0-9]+$/ { drawn += $NF } END { print drawn }'; }
each_way "$FIXTURES/chores naps"
events "$FIXTURES/chores naps" .
