# example: syscount
staprun -c "$FIXTURES/chores naps" "$MODULE" | awk '$1 == "clock_nanosleep" { print $1, $2, $3, ($4 >= 100000) }'
