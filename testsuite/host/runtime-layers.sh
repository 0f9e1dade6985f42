# The runtime's files call each other in one direction only.
SYSTEMTAP_DIR=$PWD/cache TMPDIR=$PWD stap -r "$RELEASE" -k -p4 -e 'probe begin { exit() }' >/dev/null 2>&1
"$TEST_DIR/data/call-circles" stap*/specimen/runtime
