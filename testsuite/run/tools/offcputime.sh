# example: offcputime
staprun -c "$FIXTURES/chores nap" "$MODULE" |
  awk '/^chores;.*do_syscall_64;.*clock_nanosleep;.*;schedule;/ { print ($NF >= 100000 && $NF < 60000000) }'
