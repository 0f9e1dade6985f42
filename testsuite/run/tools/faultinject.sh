# example: faultinject
# stap: -g __x64_sys_fsync 28 2
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/chores sync"
cat output
echo "an outsider, and then the target's child"
attached "$FIXTURES/chores sync"
cat output
events "$FIXTURES/chores sync" . 2>&1
