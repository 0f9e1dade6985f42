# module: ledger
# Probes within the lock, timer, interrupt and memory code print, warn and share an array.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
launch "enough=$(amount 5 500)" 2>errors
eventually state_is 16 || sort output | uniq -c
halt
sort -u output
grep -cE '^WARNING: [a-z_]+$' errors
