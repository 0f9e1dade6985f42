# example: faultinject
# stap: -g "$([[ $ARCHITECTURE == arm64 ]] && echo __arm64 || echo __x64)_sys_fsync" 28 2
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
plain() { sed -E 's/__(x64|arm64)_sys_/sys_/'; }
as_command "$FIXTURES/chores sync"
plain <output
echo "an outsider, and then the target's child"
attached "$FIXTURES/chores sync"
plain <output
events "$FIXTURES/chores sync" . 2>&1 | plain
