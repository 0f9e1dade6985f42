#!/bin/bash
# timeout: 20000
# The generator's scripts use programs of $FIXTURES and a module of $MODULES.
"$SOURCE_DIR/testsuite/hostile/run" --sweep 6.1 1 1000
"$SOURCE_DIR/testsuite/hostile/run" --sweep 6.12 1001 1000
