# A standard descriptor that is closed, or whose reader has stalled, never hangs a program or spoils its files.
# timeout: 120
# shellcheck disable=SC2016
stap --runtime=user -p4 -m talker \
  -e 'global stays = 0, quiet = 0
  probe begin { if (!quiet) { warn("careful") println("hello") } if (!stays) exit() }
  probe end { if (stays) println("bye") }' >/dev/null
try() {
  echo "- $1"
  bash -c "$1" </dev/null 2>&1 || echo "status $?"
}

try 'staprun -w ./talker stays=1 >&-'
try 'staprun -w ./talker <&-'
try 'staprun -o file ./talker 2>&-; cat file'
try 'staprun -o file -c "echo stray" ./talker stays=1 <&- >&- 2>&-; cat file'
try 'stap --runtime=user -e "probe begin { println(1) }" >&-'
try 'stap --runtime=user -o file -e "probe oneshot { warn(\"careful\") println(2) }" <&- >&- 2>&-; cat file'
printf '\1\0\0\0\2\0\0\0a\n\3\0\0\0\2\0\0\0b\n' >bulk
try 'stap-merge -o file bulk 2>&-; cat file'
try 'stap-merge bulk >&- 2>/dev/null'

echo "- standard error is a full pipe"
mkfifo pipe
exec 5<>pipe
dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null || true
rm file
staprun -o file ./talker stays=1 2>pipe &
until [[ -s file ]]; do sleep 0.05; done
kill -TERM $!
until grep -q bye file; do sleep 0.05; done
cat file
while kill -INT $! 2>/dev/null; do sleep 0.05; done
wait $!

echo "- both are that pipe"
staprun -c 'sh -c "touch started; exec yes"' ./talker stays=1 quiet=1 &>pipe &
until [[ -e started ]]; do sleep 0.05; done
while kill -TERM $! 2>/dev/null; do sleep 0.05; done
wait $! || echo "status $?"

echo "- a debuginfod server stalls"
mkfifo announcement answer
"$FIXTURES/debug-server" "$FIXTURES/newcomer" 0<>answer >announcement &
server=$!
read -r port <announcement
stap --runtime=user -p4 -m namer -e 'global name probe timer.profile { name = usymname(uaddr()) exit() }
  probe end { if (name != "") println("ended") }' >/dev/null
DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_TIMEOUT=0 no_proxy=127.0.0.1 \
  SYSTEMTAP_DEBUGINFO_PATH='' staprun -c 'sh -c "while :; do :; done"' ./namer 2>&1
kill "$server"
