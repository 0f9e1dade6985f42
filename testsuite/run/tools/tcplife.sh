# example: tcplife
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk 'NR > 1 { print $1, $2, $3, $4, $5 ~ /^[0-9]+$/ ? "AGE" : $5, $7 }' | sort; }
each_way "$FIXTURES/net-chores talk"
events "$FIXTURES/net-chores talk 6" '"local_port":4201'

echo "older than the tool"
rm -f go
mkfifo go
"$FIXTURES/net-chores" old &
talker=$!
wait_for connected
everywhere ": >go; wait $talker"
check <output
awk -v "talker=$talker" 'NR > 1 && $6 != talker' output
