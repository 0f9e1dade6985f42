# staprun reports a --runtime=user script that dies, after the output that it had written.
# stderr: crashed: Killed
mkfifo output
stap --runtime=user -e 'probe begin { println(pid()) }' >output &
exec 5<output
read -r pid <&5
kill -KILL "$pid"
with_status wait $!
