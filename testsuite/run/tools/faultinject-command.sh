# example: faultinject
# stap: -g security_inode_permission 13
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# The command starts, though its own execve calls that function too, and then cannot open its file.
as_command "$FIXTURES/file-chores cold"
[[ -e cold ]] || echo "no file"
sed -E 's/in ([1-9][0-9]*) of \1 /in all /' output
