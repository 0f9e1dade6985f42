# Each habit of doc/mistakes.md gets one message, whose own fix gives the script that the page shows, which compiles.
PYTHONPATH=$SOURCE_DIR/testsuite/tools python3 -B "$TEST_DIR/data/mistakes.py" "$RELEASE" "$SOURCE_DIR/doc/mistakes.md"
