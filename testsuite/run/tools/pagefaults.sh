# example: pagefaults
staprun -c "$FIXTURES/chores pages" "$MODULE" | awk '$2 == "toucher" { print $2, $3, $4 }'
