# example: faultinject
# stap: -g security_file_permission 13 --caller=do_writev
# stderr: WARNING: the -c command exited with status 1
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# The program's one writev() fails, and it ends with 1.
exits 1 as_command "$FIXTURES/file-chores move"
cat output
