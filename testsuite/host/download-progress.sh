# timeout: 120
# A download from a debuginfod server shows how far it is, on a terminal only.
objcopy --only-keep-debug "$FIXTURES/lines" lines.debug
truncate -s 4000000 lines.debug
strip -g -o lines "$FIXTURES/lines"
exec 5< <(exec python3 "$TEST_DIR/data/slow-debuginfod.py" lines.debug)
server=$!
trap 'kill $server' EXIT
read -r -u 5 port
export DEBUGINFOD_URLS=http://127.0.0.1:$port no_proxy=127.0.0.1 TERM=xterm
listing="stap --disable-cache -L 'process(\"./lines\").function(\"shadow\")'"

touch terminal
DEBUGINFOD_CACHE_PATH=$PWD/first script -qec "$listing" /dev/null >terminal &
until grep -a -m 1 -o 'downloading debug information: 2.0 of 4.0 MB' terminal; do
  kill -0 $!
  sleep 0.05
done
touch go-on
wait $!
echo "listed with its source, on a line that was cleared: $(grep -ac $'\r\e\\[Kprocess.*shadow@' terminal)"
echo "in a pipe: [$(DEBUGINFOD_CACHE_PATH=$PWD/second eval "$listing" 2>&1 >listed)]"
grep -c shadow@ listed | sed 's/^/listed with its source, in a pipe: /'
