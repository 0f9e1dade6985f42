# needs: translator module
# With no file of the kernel's to be found, its own symbols and BTF describe it.
export SYSTEMTAP_DEBUGINFO_PATH='' DEBUGINFOD_URLS='' SYSTEMTAP_DIR=$PWD/cache
unshare --mount bash <<'END'
mount -t tmpfs none /boot
mount -t tmpfs none /lib/modules
stap -L 'kernel.function("vfs_read"), kernel.trace("sched:sched_process_fork")'
END
