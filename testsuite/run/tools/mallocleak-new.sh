# example: mallocleak
# stap: -c $FIXTURES/leaks-by-new --rows=100
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { sed -nE 's/from .*;main;(by_[a-z_]+);.*/from \1/p'; }
as_command "$FIXTURES/leaks-by-new"
check <output | tee expected
echo "with jemalloc, whose operators do not call malloc()"
as_command "env LD_PRELOAD=libjemalloc.so.2 $FIXTURES/leaks-by-new"
check <output | diff expected -
