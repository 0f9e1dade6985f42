# Printing, warning, system() and exit() are safe under the scheduler's, the timers' and the allocator's locks.
staprun -c "sh -c 'while :; do sleep 0.01; done'" "$MODULE" >output 2>errors
sort -u output
grep -cE '^WARNING: [a-z_]+$' errors
