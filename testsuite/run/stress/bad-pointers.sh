# module: ledger provoker
# In a probe of any kind, each way to read each bad address raises an error that try catches.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
launch "kernel_edge=$(</sys/module/provoker/parameters/edge)"
eventually state_is 1
halt
sort output
