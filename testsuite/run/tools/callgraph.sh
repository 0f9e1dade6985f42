# example: callgraph
# stap: 'process("/tmp/spile-fixtures/chores").{function("leaf"), function("branch")}'
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { cut -d: -f2 | awk '{ time = substr($(NF - 1), 2) + 0; sub(/\([0-9]+ us\)/, "(N us)"); print }
  /<- leaf/ { inner += time } /<- branch/ { print "longer than its calls:", (time >= inner && inner > 0) }'; }
each_way "$FIXTURES/chores calls"
events "$FIXTURES/chores calls" branch
