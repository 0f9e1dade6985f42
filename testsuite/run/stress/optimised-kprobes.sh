# needs: module
# module: ledger
# Statement probes, which the kernel turns into jumps, are armed and disarmed again and again under load.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
list=/sys/kernel/debug/kprobes/list
are_optimised() { grep -q OPTIMIZED $list || ! grep -qx CONFIG_OPTPROBES=y "$KERNEL_CONFIG"; }
# The ledger has a kprobe of its own.
are_disarmed() { ! grep -qvE 'DISABLED|kvfree_call_rcu' $list; }
in_background "$FIXTURES/storm"
launch
for _ in $(rounds 3 60); do
  echo 1 >"$(script_file state)"
  eventually are_optimised && eventually state_is 1 && echo "armed"
  echo 0 >"$(script_file state)"
  eventually are_disarmed && echo "disarmed"
done | sort -u
# The script goes while the kernel is still at work on them.
echo 1 >"$(script_file state)"
halt
