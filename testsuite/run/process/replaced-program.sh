# needs: translator
# A process whose file was replaced is probed through the file that it runs, and a replacement during a run is reported.
# timeout: 900
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
mkfifo input
exec 3<>input
cp "$FIXTURES/sleeper" /tmp/upgraded
/tmp/upgraded <&3 >/dev/null &
server=$!
eventually grep -q "^0 0x0 " "/proc/$server/syscall"
start_script_everywhere 2>errors
cp "$FIXTURES/rebuilt" /tmp/upgraded.new
mv /tmp/upgraded.new /tmp/upgraded
eventually grep -q "upgraded was replaced or deleted" errors && echo warned
signal_script TERM
wait_for_script
stap -x "$server" -l 'process("/tmp/upgraded").function("wait_for_byte")' | sed "s/$server/PID/; s/@.*//"
echo >&3
wait "$server"
