echo "- a caller's breakpoint stays out of the next contents of its file"
cp "$FIXTURES/recaller" program
staprun -o returns -c "sh -c './program; ./program; cat $FIXTURES/recaller-shifted >program; ./program;
  cat $FIXTURES/recaller >program; ./program'" "$MODULE"
cat returns

echo "- another tracer replaces the return addresses of the same calls"
tracing=/sys/kernel/tracing
for function in w_tail w_tail_by_pointer; do
  offset=$(sed -n "s/ W $function\$//p" "$FIXTURES/symbols-of-detours")
  echo "r:other/$function $FIXTURES/detours:0x$offset" >>$tracing/uprobe_events
done
echo 1 >$tracing/events/other/enable
staprun -o returns -c "$FIXTURES/detours" "$MODULE" >/dev/null
echo 0 >$tracing/events/other/enable
echo "it saw $(grep -c ' w_tail' $tracing/trace)"
: >$tracing/uprobe_events
: >$tracing/trace
grep -E '^w_tail(_by_pointer)? ' returns
