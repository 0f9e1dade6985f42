# module: ledger
# In a probe of any kind, dividing by zero is an error and the one division that overflows wraps.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
launch zero=0 minus_one=-1 least=-9223372036854775808
eventually state_is 1
halt
sort output
