# The layout of each way of printing a stack. Numbers that depend on the compiler or the load address read as N.
staprun -c "$FIXTURES/calls" "$MODULE" | sed -E 's/0x[0-9a-f]{12}/ADDRESS/; s/([+/])0x[1-9a-f][0-9a-f]*/\1N/g; s| at .*/| at |'
