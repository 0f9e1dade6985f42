# example: funccount
# stap: 'process("/tmp/spile-fixtures/chores").{function("leaf"), function("br*"), function("nap")}'
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { cat; }
each_way "$FIXTURES/chores calls"
events "$FIXTURES/chores calls" leaf
