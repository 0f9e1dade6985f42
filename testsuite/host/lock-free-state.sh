# Neither a thread's own variables nor the test for the target set takes a lock.
locks() { stap -r "$RELEASE" -p3 -e "$1" | awk '/stp_lock_all/ { count++ } END { print count ? "locks" : "no lock" }'; }
locks 'probe syscall.read { if (is_selected()) @this1 = cpu() } probe syscall.read.return { println(@this1) }'
locks 'global by_thread probe syscall.read { by_thread[tid()] = cpu() } probe syscall.read.return { println(by_thread[tid()]) }'
