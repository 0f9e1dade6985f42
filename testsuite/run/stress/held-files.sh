# needs: module
# module: ledger
# Readers that poll and read every file are killed, or outlive the module, and nothing breaks.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
hold() {
  rm -f holding
  "$FIXTURES/clinger" "$@" >holding &
  holder=$!
  eventually test -s holding
}
let_go() {
  kill -KILL "$holder"
  exits 137 wait "$holder" 2>/dev/null
}

name=$(basename "$MODULE" .ko)
for _ in $(rounds 2 40); do
  insmod "$MODULE"
  hold "$(script_file trace0)" "$(script_file trace1)" "$(script_file .cmd)"
  rmmod "$name" 2>/dev/null || echo "the transport's files keep the module"
  let_go
  rmmod "$name"

  launch
  hold "$(script_file state)" "$(script_file deep/down)"
  eventually state_is 1
  halt
  [[ -e /sys/module/$name ]] || echo "the script's own do not"
  let_go
done | sort -u
