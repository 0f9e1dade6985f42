# example: iotop
# stap: 1000
staprun -c "$FIXTURES/chores copy" "$MODULE" | awk '$2 == "copier" { print $2, $3, $4 }'
