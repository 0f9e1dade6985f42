# example: runqlat
# stap: --name=chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# Each nap ends in a wait for a CPU.
check() { awk 'NR == 1 { waits = $1 } /^p50/ { print "ordered:", $2 + 0 <= $4 } /\| *@* *[0-9]+$/ { drawn += $NF }
  END { print "50 or more waits: " (waits >= 50) ", the histogram has them all: " (waits == drawn) }'; }
each_way "$FIXTURES/chores waits"
events "$FIXTURES/chores waits" . | sed -E 's/"waits":[0-9]+/"waits":N/'
