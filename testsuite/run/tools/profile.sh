# example: profile
staprun -c "$FIXTURES/chores burn" "$MODULE" |
  awk '/burn/ { all += $NF } /^chores;_start;.*;main;burn/ { whole += $NF } END { print (whole >= 5), (whole >= all * 0.9) }'
