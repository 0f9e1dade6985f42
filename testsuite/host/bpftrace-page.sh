# Each bpftrace program of doc/bpftrace.md is recognised, and the script beside it sees what fixtures/demo.c does.
# timeout: 900
cp "$FIXTURES/demo" .
PYTHONPATH=$SOURCE_DIR/testsuite/tools python3 -B "$TEST_DIR/data/bpftrace-page.py" "$RELEASE" "$SOURCE_DIR/doc/bpftrace.md"
