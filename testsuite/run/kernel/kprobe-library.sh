# needs: translator module
# A program records itself and its child through libstap-rules. It is too slow for their 80,001 events.
# timeout: 600
# stderr: events lost on CPU
# stderr: records of output were dropped
# shellcheck source=/dev/null
source "$TEST_DIR/data/events.sh"
"$(dirname "$IN_GUEST")/record-rules" "exec $FIXTURES/rule-calls 20000 >/dev/null" "-m$MODULE_NAME" -s1
