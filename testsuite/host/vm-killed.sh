# Neither QEMU nor its file server outlives a stap that is killed.
TMPDIR=$PWD stap --vm -e 'probe begin { println("begin") }' >/dev/null &
stap=$!
until pgrep -P "$stap" qemu-system >/dev/null; do
  kill -0 "$stap" || exit
  sleep 0.1
done
children=$(pgrep -d , -P "$stap")
ps -o comm= -p "$children" | sort
kill -KILL "$stap"
while ps -o stat= -p "$children" | grep -qv Z; do sleep 0.1; done
echo gone

# Nor does stap wait for a guest whose file server has died, or empty a file for a script that never started.
echo earlier >log
stap --vm -o log -e 'probe begin { println("begin") }' 2>errors &
until pgrep -P $! qemu-system >/dev/null; do sleep 0.1; done
pkill -KILL -P $! virtiofsd
with_status wait $!
grep -c '^ERROR' errors | sed 's/^/errors: /'
cat log
