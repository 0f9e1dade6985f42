# needs: arm64 program:python3
# The sampler follows Python's frames from inside, and Go's, which lie partly below the stack pointer, from outside.
# shellcheck source=testsuite/run/process/data/frame-names.sh
source "$TEST_DIR/data/frame-names.sh"
SPILE_SAMPLER=inside staprun -c "python3 -I -S $LANGUAGES/shop.py 4" "${MODULE%.ko}" | check_shares
SPILE_SAMPLER=outside staprun -o output -c "$FIXTURES/split-go-stripped" "${MODULE%.ko}" most=500
splits ";runtime.main;main.main;main.heavy;main.count" ";runtime.main;main.main;main.light;main.count"
