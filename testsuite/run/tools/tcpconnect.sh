# example: tcpconnect
staprun -c "$FIXTURES/loopback" "$MODULE" | awk 'NR > 1 { print $2, $3, $4 }'
