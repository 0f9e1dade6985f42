# example: strace
# stap: --failed --name=file-chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/file-chores cold"
grep -cv ' = -[0-9]* (E' output || true
grep -o 'open(.*' output
