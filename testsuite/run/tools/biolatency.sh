# example: biolatency
staprun -c "$FIXTURES/chores disk" "$MODULE" | awk '/^vda/ { print } /\|@/ { drawn += $NF } END { print drawn }'
