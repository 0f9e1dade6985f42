# example: pagefaults
# stap: --rows=2
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/crowds processes 300"
awk 'NR == 2 { print $2, ($3 >= 5000 && $3 < 5020) } NR > 3' output
