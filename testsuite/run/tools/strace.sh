# example: strace
staprun -c "$FIXTURES/reads" "$MODULE" | tail -n 3 | cut -c9- | sed -E 's/0x[0-9a-f]+/ADDRESS/'
