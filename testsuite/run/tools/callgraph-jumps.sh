# example: callgraph
# stap: 'process("/tmp/spile-fixtures/task-chores").function("jump_*")'
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/task-chores jumps"
cut -d: -f2 output | sed -E 's/(jump_[a-z]+).*/\1/'
