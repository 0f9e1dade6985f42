# needs: translator module
# With staprun stopped, each CPU makes 20,000 events for a buffer of 1 MB. Those kept and those lost add up.
# timeout: 600
# stderr: events lost on CPU
# stderr: records of output were dropped
# shellcheck source=/dev/null
source "$TEST_DIR/data/events.sh"
command="$FIXTURES/rule-calls 4000 stall"
rules=(-m "$MODULE_NAME" -s 1 --kprobe parent=__x64_sys_getppid --kprobe group=__x64_sys_getpgrp)

# add_up FILE EVENT-PATTERN LOSS-PATTERN. Each pattern has @ for the CPU.
add_up() {
  local cpu lost
  for cpu in 0 1; do
    lost=$(($(grep -oP "${3//@/$cpu}" "$1" | paste -sd+)))
    echo "$1, CPU $cpu: some lost $((lost > 0)), kept or lost $(($(grep -c "${2//@/$cpu}" "$1") + lost))"
  done
}

staprun -o text -c "$command" "$MODULE" >/dev/null 2>warnings
cat warnings >>text
add_up text ' cpu=@ ' '^WARNING: events lost on CPU @: \K\d+'

stap "${rules[@]}" --format=json -o json -c "$command" >/dev/null
add_up json '"cpu":@,"pid"' '^{"type":"lost",.*"cpu":@,"count":\K\d+'

stap "${rules[@]}" --format=ctf -o trace -c "$command" >/dev/null
babeltrace2 trace >ctf 2>warnings
cat warnings >>ctf
add_up ctf 'cpu_id = @ ' 'discarded \K\d+(?= events.*/cpu@")'
