# A program with no build ID is probed only while it holds what was translated, and is let go once it is deleted.
# needs: bpf
# stderr: rebuilt no longer holds the code and data that the script was translated for
# stderr: rebuilt was overwritten and is no longer probed
# stderr: rebuilt was deleted and is no longer probed
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
cp "$FIXTURES/rebuilt" first
cp "$FIXTURES/rebuilt-later" later
cp "$FIXTURES/rebuilt-stripped" stripped
mount -t tmpfs programs "$FIXTURES"
trap 'umount -l "$FIXTURES"' EXIT
program=$FIXTURES/rebuilt
is_probed() {
  local before
  before=$(wc -l <output)
  "$program" >/dev/null
  sleep 0.1
  (($(wc -l <output) > before))
}
is_empty() { (($(stat -f -c '%b == %f' "$FIXTURES"))); }

echo "- rebuilt before the start"
cp later "$program"
staprun -c "$program" "$MODULE" || echo "status $?"

echo "- stripped, which changes no code"
cp stripped "$program"
start_script_everywhere 2>errors
eventually is_probed && echo probed

echo "- overwritten, with its times put back"
touch -r "$program" later
cp -p later "$program"
"$program"
eventually grep -q overwritten errors
"$program"

echo "- restored"
cp first "$program"
eventually is_probed && "$program"

echo "- deleted"
rm "$program"
eventually is_empty && echo "its space is free"
eventually grep -q deleted errors
signal_script TERM
wait_for_script
cat errors >&2
