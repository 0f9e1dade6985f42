# A kernel's first script has only what it uses compiled, the next that needs more gets the rest, and nothing is compiled twice.
export SYSTEMTAP_DIR=$PWD/cache
compiled() {
  stap -r "$RELEASE" -p4 -vv -e "$1" 2>&1 | sed -nE 's|^ *CC \[M\] .*runtime/(.*)[.]o$|\1|p' | sort
}
compiled 'global n probe kernel.trace("sys_enter") { n[execname()]++ }' >first
grep probes/ first
grep -c -e userspace -e stacks first || true
compiled 'probe kernel.trace("sys_exit") { println(execname()) }' | wc -l
compiled 'probe timer.profile { print_ubacktrace() }' >second
grep -c -e probes/perf -e probes/uprobe$ second
comm -12 first second
compiled 'probe kernel.function("vfs_read").return { print_backtrace() }' | wc -l
