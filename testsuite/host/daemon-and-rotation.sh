# stap passes -F, -S and SIGUSR2 on to staprun.
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
set +f
script='probe begin { println("begin") } probe end { println("end") }'

daemon=$(stap --runtime=user -F -o daemon -S 1,1 -e "$script")
kill -USR2 "$daemon"
eventually test -e daemon.1
kill "$daemon"
eventually grep -q end daemon.1

stap --runtime=user -o plain -e "$script" &
eventually grep -qs begin plain
kill -USR2 $!
eventually test -e plain.1
kill -INT $!
wait $!
grep . daemon* plain*
