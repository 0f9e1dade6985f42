#!/bin/bash
# A function in which a breakpoint can crash the kernel needs -g. Others that have no ftrace call do not.
for series in 6.1 6.12; do
  for point in 'kprobe.function("ftrace_regs_caller")' 'kprobe.function("cr4_init").return' \
    'kernel.function("cpu_init_exception_handling").call' \
    'kprobe.function("native_halt")' 'kprobe.function("strlen")'; do
    stap -r "$series" -p2 -e "probe $point {}" >/dev/null 2>errors || grep -o "a probe in .* the kernel: it [a-z]*" errors
    stap -r "$series" -g -p2 -e "probe $point {}" >/dev/null || echo "-g did not allow $point"
  done
done | sort | uniq -c
# Under any of its names.
exits 1 stap -r 6.1 -p2 -e 'probe kprobe.function("__memset") {}' 2>&1 | grep -o "a probe in '[a-z]*'"
