#!/bin/bash
# Tapsets rot when nothing fires them.
"$SOURCE_DIR/testsuite/tools/tapset-coverage"
