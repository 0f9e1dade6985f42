# needs: x86_64
# module: ledger provoker
# An NMI that interrupts a lock's holder is skipped and counted; one on the other CPU waits for the lock.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
staprun -c "$FIXTURES/two-cpus $(amount 200 5000)" "$MODULE" "calls=$(amount 200 5000)" 2>errors
grep -cE '^WARNING: from an? (kprobe|NMI)$' errors
grep -q 'skipped.*within a handler' errors && echo "the skipped were reported"
