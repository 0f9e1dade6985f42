# example: faultinject
# stap: -g security_file_permission 13 --caller=__x64_sys_writev
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# The program's one writev() fails, and it ends with 1.
noting_status as_command "$FIXTURES/file-chores move"
cat output
