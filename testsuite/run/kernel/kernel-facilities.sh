# ftrace() reaches the kernel's trace, another task's stack is unwound, and module_size() agrees with the module's file.
mkdir tracing
mount -t tracefs tracefs tracing
echo >tracing/trace
staprun "$MODULE" >output
sed -n 's/.*: \(spile says\|and no\)/\1/p' tracing/trace
umount tracing
sed 1d output
read -r data text < <(sed -En '1s/^([0-9]+)data.([0-9]+)text kb$/\1 \2/p' output)
code=$(size -A "$MODULE" | awk '$1 == ".text" { print int($2 / 1024) }')
echo "sizes $((data > 0 && text >= code && text < 2 * code))"
