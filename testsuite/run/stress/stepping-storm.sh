# needs: x86_64
# module: ledger
# A script that single-steps a storm of forks unloads, and no process dies of a leftover trap flag.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
for _ in $(rounds 2 30); do staprun "$MODULE"; done | sort -u
