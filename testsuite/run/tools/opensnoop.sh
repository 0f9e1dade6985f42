# example: opensnoop
staprun -c "$FIXTURES/reads" "$MODULE" | awk '$4 ~ /zero|such|PATH/ { print $2, $3, $4 }'
