#!/bin/bash
# What a kernel cannot support is refused by name in pass 2, and every other script still runs on it.
# stderr: kernel-lacks
# shellcheck source=testsuite/host/data/kernel-tree.sh
source "$TEST_DIR/data/kernel-tree.sh"
copy_headers tree
without_options tree CONFIG_NETFILTER CONFIG_KPROBES CONFIG_DYNAMIC_FTRACE_WITH_REGS
without_exports tree 'nf_(un)?register_net_hooks?' '(un)?register_k(ret)?probes?' '(un)?register_ftrace_function' \
  'uprobe_(un)?register.*' task_work_add

for point in 'kernel.function("vfs_read")' 'netfilter.pf("NFPROTO_IPV4").hook("NF_INET_LOCAL_IN")' \
  'process("/bin/true").plt'; do
  exits 1 stap -r ./tree -p2 -e "probe $point { exit() }" 2>errors
  sed -n "s/$RELEASE/RELEASE/; 1p" errors
  cat errors >&2
done

stap -r ./tree -p4 -m lesser -e '
  probe kernel.function("vfs_read")? { println("a probe that cannot be") }
  probe process.begin { if (execname() == "sh") println("a shell begins") }
  probe syscall.getppid { if (pid() == target()) println("it asks for its parent") }'
"$IN_GUEST" "$RELEASE" staprun -c 'sh -c "(:); :"' lesser.ko | sort | uniq -c | tr -s ' '
