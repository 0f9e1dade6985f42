# Handlers on two processors are atomic, and their lines arrive whole, once and in order.
staprun -c "$FIXTURES/two-cpus 15000" "$MODULE" >output
seq -f '%.0f whole line' 30000 | cmp - <(head -n -1 output) && tail -n 1 output
