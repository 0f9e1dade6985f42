# example: tcpaccept
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk 'NR > 1 { print $2, $3, $4 }'; }
each_way "$FIXTURES/net-chores talk"
events "$FIXTURES/net-chores talk 6" .

echo "a server that waits already"
"$FIXTURES/net-chores" accept &
server=$!
declare -A accept=([x86_64]=43 [arm64]=202)
until grep -qs "^${accept[$ARCHITECTURE]} " "/proc/$server/syscall"; do sleep 0.05; done
start -x "$server"
exec 3<>/dev/tcp/127.0.0.1/4201
echo >&3
wait "$server" "$tool"
check <output | cut -d ' ' -f 1,2
