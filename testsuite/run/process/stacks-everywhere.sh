# The script ends in the middle of a storm of processes, while a stopped one has yet to run its begin probe.
sleep 1000 &
sleeper=$!
kill -STOP "$sleeper"
while [[ ! -e finished ]]; do /bin/true; done &
storm=$!
staprun "$MODULE"
echo "status $?"
: >finished
kill -CONT "$sleeper"
kill "$sleeper"
wait "$storm"
