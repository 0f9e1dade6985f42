# Short, unknown, repeated and out-of-order messages are refused. An open file keeps the module loaded.
name=$(basename "$MODULE" .ko)
insmod "$MODULE"
stat -c '%n %a' "/proc/systemtap/$name/"{.cmd,trace0,trace1} | sed 's|.*/||'
"$FIXTURES/control-client" "/proc/systemtap/$name/.cmd"
rmmod "$name" 2>/dev/null <"/proc/systemtap/$name/trace0" || echo "in use"
rmmod "$name"
[[ -e /proc/systemtap/$name ]] || echo "gone"
for mode in race everything; do
  insmod "$MODULE"
  "$FIXTURES/control-client" "/proc/systemtap/$name/.cmd" $mode
  rmmod "$name"
done
