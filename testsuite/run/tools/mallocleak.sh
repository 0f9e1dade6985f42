# example: mallocleak
# stap: -c $FIXTURES/chores
staprun -c "$FIXTURES/chores leak" "$MODULE" | grep -E '_blocks?;' | sed -E 's/from .*;main;/from main;/; s/;[^;]*$//'
