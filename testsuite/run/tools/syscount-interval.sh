# example: syscount
# stap: --interval=1 --name=chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# Each report comes while the tool runs, and counts afresh.
naps() { awk '$1 == "clock_nanosleep" { all += $2 } END { print all + 0 }' output; }
start
for total in 50 100; do
  "$FIXTURES/chores" naps
  until (($(naps) >= total)); do sleep 0.1; done
done
stop
naps
