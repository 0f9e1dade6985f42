# example: killsnoop
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "task-chores" { print $3, $1 == $4, $5 }'; }
each_way "$FIXTURES/task-chores signals"
events "$FIXTURES/task-chores signals" TERM

echo "in a PID namespace, where the sender is process 1"
as_command "unshare --pid --fork $FIXTURES/task-chores signals"
check <output | sed -n 1,2p
