# module: visitor
# needs: trampoline
# Of two scripts on one function's return, the second falls back on a kretprobe, and both see the same.
visit="sh -c 'echo 40 >/sys/module/visitor/parameters/visit; grep -c visitor_descend /sys/kernel/debug/kprobes/list; true'"
mountpoint -q /sys/kernel/debug || mount -t debugfs debug /sys/kernel/debug
echo "$visit" >visit
staprun -c "sh visit" "$MODULE"
staprun -c "staprun -R -c 'sh visit' $MODULE" "$MODULE"
