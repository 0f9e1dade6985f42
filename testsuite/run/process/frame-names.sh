# A module names the frames of stripped C and Go, inlined calls and Rust.
# shellcheck source=testsuite/run/process/data/frame-names.sh
source "$TEST_DIR/data/frame-names.sh"
profile() { staprun -o output -c "$1" "$MODULE"; }
stripped_c
inlined_c "$FIXTURES/split-c"
stripped_go "$FIXTURES/split-go-stripped"
# rustc has no library for another architecture.
[[ $ARCHITECTURE != x86_64 ]] || legacy_rust "$FIXTURES/split-rust"
