# What the translator lets each privilege level do.
try() {
  printf '%s: ' "$2"
  if stap -p2 -w -r "$RELEASE" "--privilege=$1" "${@:3}" -e "$2" >/dev/null 2>errors; then
    echo allowed
  else
    grep -m 1 'error:' errors | sed -E 's/[.]c:[0-9]+/.c/'
  fi
}
mine='probe process("/bin/sh").begin'
try stapusr 'probe begin, end, error, timer.ms(5), never { println(strlen(ctime(gettimeofday_s()))) }'
try stapusr "$mine"' { printdln(" ", execname(), cmdline_str(), user_string(1), user_long(1), ubacktrace()) }'
try stapusr 'probe begin { println(pid()) }'
for point in 'kernel.function("vfs_read")' 'kernel.trace("sched_switch")' syscall.read timer.profile procfs.read; do
  try stapusr "probe $point { println(1) }"
done
for action in 'println(kernel_long(1))' 'printf("%4m", 1)' 'println(backtrace())' 'println(task_current())' \
  'println(@cast(1, "struct list_head", "kernel")->next)' 'println(__read_signed(randint(2), 1, 8))'; do
  try stapusr "$mine { $action }"
done
try stapusr 'function who() { return execname() } probe timer.ms(1) { println(who()) }'
try stapusr 'probe begin { println(user_string(1)) }'
try stapsys 'probe kernel.trace("sched_switch") { println(kernel_long(1), execname()) }'
try stapsys 'probe begin { mdelay(1) }'
mkdir tapsets
echo 'function one:long() %{ STAP_RETVALUE = 1; %}' >tapsets/one.stp
try stapsys 'probe begin { println(one()) }' -I tapsets
try stapdev 'probe begin { println(one()) }' -I tapsets
for types in '<sys/time.h>' kernel; do
  try stapusr "$mine { println(@cast(1, \"struct timezone\", \"$types\")\$) }"
done
