# example: fileslower
# stap: --threshold=1000s
# stderr: WARNING: fileslower saw no operation
# timeout: 40
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
as_command "$FIXTURES/file-chores move"
cat output
