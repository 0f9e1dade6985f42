# example: filetop
# stap: 0 --rows=1000
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$2 == "file-chores" { sub(/.*\//, "", $7); print $3, $4, $5, $6, $7 }'; }
each_way "$FIXTURES/file-chores move"
events "$FIXTURES/file-chores move" sink | sed "s|$PWD||"
