# example: runqlat
# Each nap ends in a wait for a CPU.
staprun -c "$FIXTURES/chores waits" "$MODULE" | awk 'NR == 1 { waits = $1 } /\| *@* *[0-9]+$/ { drawn += $NF }
  END { print (waits >= 50), waits == drawn }'
