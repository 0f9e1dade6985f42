# Output that does not fit is counted, and an end probe's is never dropped.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
start_script 2>errors
signal_script STOP
echo >"$(script_file flood)"
signal_script CONT
stop_script
grep -cE '^WARNING: [0-9]+ records of output were dropped' errors | sed 's/^/warnings of dropped output: /'
grep -c 'end$' output | sed 's/^/lines from the end probe: /'
