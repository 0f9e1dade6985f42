# module: ledger
# A script that has work queued in a stopped process unloads during a storm of forks, and the process goes on.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
"$FIXTURES/storm" &
stopped=$!
is_stopped() { grep -q '^State:.T' "/proc/$stopped/status"; }
eventually test "/proc/$stopped/exe" -ef "$FIXTURES/storm"
eventually pgrep -P "$stopped" >/dev/null
for _ in $(rounds 2 30); do
  kill -STOP "$stopped"
  eventually is_stopped
  launch
  eventually state_is 1
  halt
  kill -CONT "$stopped"
done
kill "$stopped"
wait "$stopped"
echo "it ended with $?"
