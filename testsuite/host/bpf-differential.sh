# Random scripts pass each verifier, and print as their modules do.
"$SOURCE_DIR/testsuite/differential/run" 1 8 6.1 6.12
