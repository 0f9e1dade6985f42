# example: gethostlatency
# stap: --library=$FIXTURES/net-chores-static
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "sh -c '$FIXTURES/net-chores names; $FIXTURES/net-chores-static names'"
awk 'NR > 1 { print $2, $4, $5 }' output
