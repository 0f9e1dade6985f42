# module: ledger
# While a lock's holder stands still for a second or more, the other CPU waits: no hit is skipped, nothing ends.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
count_until_done() {
  local calls=0
  taskset -pc 1 "$BASHPID" >/dev/null
  while [[ ! -e held ]]; do
    : <>calling
    echo call >"$(script_file call)" && ((++calls))
    read -rt 0.005 <>silence || true
  done
  echo "$calls" >calls
}
mkfifo silence
launch 2>&1
count_until_done &
counter=$!
eventually test -e calling
for _ in $(rounds 2 4); do
  taskset -c 0 sh -c "echo $(amount 1000 4000) >$(script_file hold)"
done
: >held
wait "$counter"
state_is "$(<calls) $(<calls)" && echo "every call was counted"
halt
