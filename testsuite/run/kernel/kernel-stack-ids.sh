# Equal kernel stacks have one number, which has no user frames.
staprun -c 'dd if=/dev/zero of=/dev/null count=5 status=none' "$MODULE" | sed -E 's/(entry_SYSCALL_64[^;]*|el0t_64_sync);.*;(vfs_read)/ENTRY;\2/'
