# module: ledger
# Two CPUs add to one element 200,000 times while a timer sorts the array, and none is lost.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
for _ in $(rounds 1 5); do staprun -c "$FIXTURES/two-cpus 100000" "$MODULE"; done | sort -u
