# example: exitsnoop
# stderr: WARNING: the -c command exited with status 7
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk -v most=$((SECONDS + 1))000 '$2 ~ /offspring|victim|family/ { $1 = ""; $3 = $3 >= 0 && $3 < most; print }'; }
each_way "$FIXTURES/family"
events "$FIXTURES/family" victim

exits 1 as_command "$FIXTURES/task-chores last-thread"
awk 'NR > 1 { print $2, ($3 >= 300), $4, $5 }' output
