# example: tcpretrans
# needs: CONFIG_SOCK_CGROUP_DATA
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# shellcheck source=testsuite/run/tools/data/cgroups.sh
source "$TEST_DIR/data/cgroups.sh"
start --cgroup /chosen
"$FIXTURES/net-chores" crowd 6
as_member "$FIXTURES/net-chores" crowd
remove_cgroup
awk 'NR > 1 { print $1, $2, $3, $4 }' output | sort -u
