# Each function gets the cheapest hook that has what its handlers use: 0 is a kprobe, 1 ftrace, and 2 the trampoline.
hooks() {
  local name=$1
  shift
  printf '%s:' "$name"
  stap -r "$RELEASE" -w -p3 "$@" | awk '/STP_FAMILY_KPROBE/ {
    printf " %s", match($0, /[.]hook = [0-9]/) ? substr($0, RSTART + 8, 1) : 0
    if (match($0, /stack_arguments = [0-9]/)) printf "+%s", substr($0, RSTART + 18, 1)
  } END { print "" }'
}
read='kernel.function("vfs_read")'
hooks "an entry" -e "probe $read.call { println(\$count, backtrace(), ulong_arg(3)) }"
hooks "with its return" -e "probe $read.call { println(1) } probe $read.return { println(\$return, @entry(\$count)) }"
hooks "by BTF" -e 'probe kprobe.function("vfs_read").return { println(returnval()) }'
hooks "seven arguments" -e 'probe kernel.function("__x64_sys_sendto").return, kernel.function("do_futex").return { println(1) }'
hooks "any number of them" -e 'probe kernel.function("seq_printf").return { println(1) }'
hooks "another register" -e "function f() { return register(\"rbx\") } probe $read.call { println(f()) } probe $read.return { println(1) }"
hooks "a write" -g -e "probe $read.call { \$count = 1 }"
hooks "embedded C" -g -e "probe $read.call { println(%{ CONTEXT->kregs->bx %}) }"
hooks "a pool" -e "probe $read.return.maxactive(5) { println(1) }"
hooks "a condition" -e "global on probe timer.s(1) { on++ } probe $read.call if (on) { println(1) }"
hooks "on request" -DSTP_KPROBES_ONLY -e "probe $read.call, $read.return { println(1) }"
