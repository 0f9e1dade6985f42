# example: biolatency
# stap: --name=chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '/^vda/ { print } /^p50/ { print "ordered:", $2 + 0 <= $4 } /\|@/ { drawn += $NF } END { print drawn }'; }
each_way "$FIXTURES/chores disk"
events "$FIXTURES/chores disk" vda
