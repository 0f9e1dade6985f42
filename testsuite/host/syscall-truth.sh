# needs: program:strace
# Holds run/tapsets/syscall-every-call.out, and the tables behind it, to the kernel's headers and to strace.
headers=$(realpath "$("$IN_GUEST" 6.12 | tail -n 1)")
# The fixture's calls take effect, so it runs only in a guest.
"$IN_GUEST" 6.12 sh -c "strace -f -qq -X raw -e signal=none -o /tmp/trace $FIXTURES/every-call && cat /tmp/trace" >trace
"$TEST_DIR/data/syscall-truth.py" "$ARCHITECTURE" "$SOURCE_DIR" "$headers" trace
