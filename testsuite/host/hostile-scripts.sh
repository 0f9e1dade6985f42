#!/bin/bash
# timeout: 1200
# A slice of the generator's scripts. They use programs of $FIXTURES and a module of $MODULES.
"$SOURCE_DIR/testsuite/hostile/run" 6.1 1 12
"$SOURCE_DIR/testsuite/hostile/run" --sweep 6.12 1001 12
