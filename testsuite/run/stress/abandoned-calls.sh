# module: ledger
# Calls that exceptions leave fire no return, and the memory that they hold does not grow with their number.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
mkfifo input thrown

blocks_in_use() {
  cat /sys/module/ledger/parameters/unfreed
}

# The program abandons thousands of calls, but at only a few places on its stack.
launch
before=$(blocks_in_use)
"$FIXTURES/throws" "$(amount 500 20000)" <input >thrown &
exec 3>input
read -r <thrown
(($(blocks_in_use) - before < 20)) || echo "$(($(blocks_in_use) - before)) blocks are held"
echo "$(<"$(script_file state)") returns"
exec 3>&-
wait $!
halt
