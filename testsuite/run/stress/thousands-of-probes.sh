# module: ledger
# Thousands of function probes are armed, hit and removed during a storm of forks, and miss nothing.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
rounds=$(amount 10 300)
for _ in $(rounds 1 3); do
  staprun -w -c "$FIXTURES/storm $rounds" "$MODULE" "rounds=$rounds"
done | sort -u
