# example: tcplife
staprun -c "$FIXTURES/loopback" "$MODULE" | awk 'NR > 1 { print $1, $2, $3, $4 }' | sort
