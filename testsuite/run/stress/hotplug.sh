# module: ledger
# A CPU that was offline at the start comes and goes under timer, perf and print load, and is traced each time.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
online=/sys/devices/system/cpu/cpu1/online
is_traced() { taskset -c 1 "$FIXTURES/storm" 1 && state_is 1; }
echo 0 >$online
in_background "$FIXTURES/storm"
launch
for _ in $(rounds 2 30); do
  echo 1 >$online
  eventually is_traced
  echo 0 >$online
  echo forget >"$(script_file state)"
done
# The last time, it comes while the script goes.
echo 1 >$online &
halt
wait $!
awk '$1 != NR { broken++ } END { print "some output: " (NR > 0) ", lines out of order: " broken + 0 }' output
