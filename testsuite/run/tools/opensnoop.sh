# example: opensnoop
# needs: CONFIG_IO_URING
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$4 ~ /^by-/ { print $3, (length($4) > 100 ? length($4) " " substr($4, 4096) : $4) }'; }
each_way "$FIXTURES/file-chores open"
events "$FIXTURES/file-chores open" by-openat
