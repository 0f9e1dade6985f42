# A guest has our folder, environment and input, and cannot change our files. -o and the exit status work as here.
# stderr: exited with status 3
mkdir 'odd, folder' && cd 'odd, folder' || exit
echo original >file
cat >job <<'JOB'
read -r line
echo "$line, $GREETING, $(cat file), ${PWD##*/}"
echo changed >file && cat file
mkdir /run/host && mount -t virtiofs host /run/host && mount -o remount,rw /run/host
{ echo changed >"/run/host$PWD/file"; } 2>&1 | grep -o 'Read-only file system'
exit 3
JOB
echo input | GREETING='a b' with_status stap --vm -o output -c 'sh job' -e 'probe begin { println("begin") } probe end { println("end") }'
cat file output
