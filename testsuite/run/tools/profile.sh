# example: profile
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '/burn/ { all += $NF } /^chores;_start;.*;main;burn/ { whole += $NF }
  END { print "5 or more whole stacks: " (whole >= 5) ", 90% are whole: " (whole >= all * 0.9) }'; }
as_command "$FIXTURES/chores burn"
check <output
attached "$FIXTURES/chores burn"
check <output
# With no target, a program's first samples would come before its tables do.
start --symbols="$FIXTURES/chores" --symbols="/lib/$HOSTTYPE-linux-gnu/libc.so.6"
"$FIXTURES/chores" burn
stop
check <output
