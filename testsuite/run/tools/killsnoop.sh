# example: killsnoop
staprun -c "$FIXTURES/family" "$MODULE" | awk 'NR > 1 { print $2, $3, $1 == $4, $5 }'
