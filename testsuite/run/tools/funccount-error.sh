# example: funccount
# stap: 'syscall.kill, syscall.tkill' --rows=1 -E 'probe syscall.exit_group { if (pid() == target()) error("boom") }'
# stderr: ERROR: boom
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# It reports what it has, and says that rows are left out.
exits 1 as_command "$FIXTURES/task-chores signals"
cat output
