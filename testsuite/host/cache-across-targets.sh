#!/bin/bash
# A script seen before is not built again for another -x PID, even if it probes that process.
cp "$(command -v sleep)" sleeper
./sleeper 600 &
first=$!
./sleeper 600 &
second=$!
trap 'kill $first $second' EXIT
until grep -q sleeper "/proc/$first/comm" && grep -q sleeper "/proc/$second/comm" &&
  grep -q libc.so "/proc/$first/maps" && grep -q libc.so "/proc/$second/maps"; do sleep 0.05; done

for point in 'timer.s(1)' 'process.syscall' 'process.plt("nanosleep")' "process(\"$PWD/sleeper\").end" \
  'process.library("libc.so.6").function("nanosleep")'; do
  script="probe $point { if (pid() == target()) println($first$second) }"
  for target in $first $second; do
    stap -r "$RELEASE" -p4 -vv -x "$target" -e "$script" 2>&1 | grep -oE '^(Running|Using the cached module|ERROR.*)' | uniq
  done | paste -sd,
done
