# Output files: by size, on request, with the time in their names, and from a daemon.
# stderr: ERROR: as asked
# stderr: ERROR: .*fails
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
set +f

echo "- by size"
staprun -S 1,3 -o sized -c "$FIXTURES/two-cpus 4500" "$MODULE"
stat -c '%n %s' sized*
cat sized* | tr -d ' ' | cmp - <(seq 4195 9000; echo end)

echo "- a daemon, SIGUSR2 and switch_file()"
busybox syslogd -n -O "$PWD/system.log" &
logger=$!
eventually test -S /dev/log
daemon=$(staprun -D -o 'day-%C-100%%' "$MODULE")
echo "status $? $(cat "/proc/$daemon/comm")"
echo one >"$(script_file say)"
kill -USR2 "$daemon"
eventually test -e "day-$(date +%C)-100%.1"
echo >"$(script_file switch)"
echo >"$(script_file warn)"
eventually grep -qs 'staprun.*WARNING: to the log' system.log
kill "$daemon" $logger
eventually test ! -e "$(script_file .cmd)"
grep . day-* | sed "s/$(date +%C)/CENTURY/"

echo "- failures are seen in the foreground"
echo precious >kept
with_status staprun -D -o failed "$MODULE" fails=1
with_status staprun -L "$MODULE" fails=1
exits 1 staprun -o kept "$MODULE" fails=text
cat kept

echo "- a full disk"
mkdir small
mount -t tmpfs -o size=64k small small
with_status staprun -S 1 -o small/out -c "$FIXTURES/two-cpus 4500" "$MODULE" 2>&1
umount small
