# example: mallocleak
# stap: -c $FIXTURES/leaks --rows=100
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { sed -nE 's/from .*;main;(by_[a-z_]+);.*/from \1/p'; }
as_command "$FIXTURES/leaks"
check <output | tee expected
attached "$FIXTURES/leaks"
check <output | diff expected -
echo "in two processes, which have different addresses"
as_command "sh -c '$FIXTURES/leaks 5; $FIXTURES/leaks 7'"
check <output
echo "with jemalloc"
as_command "env LD_PRELOAD=libjemalloc.so.2 $FIXTURES/leaks"
check <output | diff expected -
events "$FIXTURES/leaks" by_calloc | sed -E 's/"stack":".*;main;/"stack":"/'
