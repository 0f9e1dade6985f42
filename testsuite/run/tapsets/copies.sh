# The kernel's own copying counts as reading and writing, as it does in /proc/PID/io.
staprun -c "$FIXTURES/file-chores move" "$MODULE" | sort
