# example: exitsnoop
# stap: --failed
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/family"
awk 'NR > 1 { print $2, $NF }' output
