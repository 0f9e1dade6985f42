# example: faultinject
# stap: -g alloc_empty_file 12
# needs: function:alloc_empty_file
# stderr: ERROR: alloc_empty_file does not return a signed number
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
exits 1 as_command "$FIXTURES/file-chores cold"
cat output
