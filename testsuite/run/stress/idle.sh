# module: ledger
# Probes in the idle loop, where RCU may not be watching, take backtraces or are skipped, and are removed safely.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
for _ in $(rounds 2 40); do staprun -w "$MODULE"; done | sort -u
