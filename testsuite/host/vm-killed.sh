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
