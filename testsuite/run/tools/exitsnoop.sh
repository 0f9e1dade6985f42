# example: exitsnoop
staprun -c "$FIXTURES/family" "$MODULE" | awk 'NR > 1 { $1 = ""; $3 = $3 >= 0 && $3 < 100000; print }'
