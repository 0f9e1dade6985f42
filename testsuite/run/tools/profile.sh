# example: profile
staprun -c "$FIXTURES/chores burn" "$MODULE" |
  awk '/burn/ { all += $NF } /^chores;_start;.*;main;burn/ { whole += $NF }
    END { print "5 or more whole stacks: " (whole >= 5) ", 90% are whole: " (whole >= all * 0.9) }'
