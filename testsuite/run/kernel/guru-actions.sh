# printk() reaches the kernel's log at its level, and raise() the probed process.
staprun -c "sh -c '$FIXTURES/two-cpus; echo \$? >status'" "$MODULE"
kill -l "$(cat status)"
dmesg --raw | sed -n 's/\[.*\] \(spile says\)/\1/p'
