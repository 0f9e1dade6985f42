# example: fileslower
# stap: --threshold=1000s
# stderr: WARNING: fileslower saw no operation
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/file-chores move"
cat output
