# timeout: 20000
"$SOURCE_DIR/testsuite/differential/run" 6.1 1 1000
"$SOURCE_DIR/testsuite/differential/run" 6.12 1001 1000
