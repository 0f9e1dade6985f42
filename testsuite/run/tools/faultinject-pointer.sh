# example: faultinject
# stap: -g getname_flags 12
# needs: function:getname_flags
# stderr: ERROR: getname_flags does not return a signed number
# timeout: 40
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
exits 1 as_command "$FIXTURES/file-chores cold"
cat output
