# example: funclatency
# stap: 'kernel.function("hrtimer_nanosleep")'
staprun -c "$FIXTURES/chores naps" "$MODULE" | awk 'NR == 1 { print $1, $2, ($4 >= 2000) } /\| *@* *[0-9]+$/ { drawn += $NF }
  END { print drawn }'
