# Random scripts pass each verifier, and print as their modules do.
"$SOURCE_DIR/testsuite/differential/run" 6.1 1 8
"$SOURCE_DIR/testsuite/differential/run" 6.12 1001 8
