# needs: translator
# Whose events a rule keeps: the target's and its children's, or with no target all but the readers' own.
# timeout: 600
# shellcheck source=/dev/null
source "$TEST_DIR/data/events.sh"
calls="$FIXTURES/rule-calls"
mkfifo turn

# The target's child makes 4 calls, and a bystander 400.
staprun -o output -c "sh -c 'echo >turn; read -r _ <turn; $calls 1; true'" "$MODULE" >/dev/null &
read -r _ <turn
"$calls" 100 >/dev/null
echo >turn
wait
echo "with a target: $(grep -c ' group ' output)"

# Once an event shows, staprun has written something while the probes were armed.
# shellcheck disable=SC2086
stap $STAP_OPTIONS -m "$MODULE_NAME" --kprobe group=__x64_sys_getpgrp --kprobe write=ksys_write --format=json -o json &
has_an_event() { echo >/dev/null && grep -qs '"name":"write"' json; }
until has_an_event || ! kill -0 $!; do sleep 0.2; done
"$calls" 100 >/dev/null
kill $!
wait $!
echo "with none: status $?, $(grep -c '"group".*"process":"\(rule-calls\|a\\\)' json)"
echo "the readers' own: $(exits 1 grep -c '"process":"stapio"' json)"
