# example: strace
# stap: --failed --name=file-chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/file-chores cold"
grep -cv ' = -[0-9]* (E' output || true
sed -nE 's/.*open(at\(AT_FDCWD, |\()(.*such.*)/open(\2/p' output
