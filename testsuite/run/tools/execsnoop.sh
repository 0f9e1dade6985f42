# example: execsnoop
staprun -c "$FIXTURES/family" "$MODULE" | awk 'NR == 2 { first = $1 } NR > 1 { $1 = ""; $2 = $2 == first; print }'
