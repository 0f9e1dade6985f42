# example: runqlat
# Each nap ends in a wait for a CPU.
staprun -c "$FIXTURES/chores waits" "$MODULE" | awk 'NR == 1 { waits = $1 } /\| *@* *[0-9]+$/ { drawn += $NF }
  END { print "50 or more waits: " (waits >= 50) ", the histogram has them all: " (waits == drawn) }'
