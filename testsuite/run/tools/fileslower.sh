# example: fileslower
# stap: --threshold=0 --name=file-chores
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$6 ~ /\/(source|sink)$/ { sub(/.*\//, "", $6); print $3, $3 ~ /open/ ? "fd" : $4, $6 }'; }
each_way "$FIXTURES/file-chores move"
events "$FIXTURES/file-chores move" fsync | sed "s|$PWD||"
as_command "$FIXTURES/file-chores cold"
awk '/no.such/ { print substr($3, 1, 4), $4, $6 }' output
