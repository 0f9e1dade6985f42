# example: offcputime
# The nap lasts until a signal, which comes at least 0.2 s after the task has left its CPU.
# Only then does /proc show its system call, which is clock_nanosleep.
{
  until napper=$(grep -ls '^chores$' /proc/[0-9]*/comm) && grep -qs '^230 ' "${napper%comm}syscall"; do sleep 0.05; done
  sleep 0.2
  kill -USR1 "${napper//[^0-9]/}"
} &
staprun -c "$FIXTURES/chores nap" "$MODULE" >stacks
awk -v most=$((SECONDS + 1))000000 '/^chores;.*do_syscall_64;.*clock_nanosleep;.*;schedule;/ {
  print "the nap is between 0.2 s and the whole run:", ($NF >= 200000 && $NF < most) }' stacks
