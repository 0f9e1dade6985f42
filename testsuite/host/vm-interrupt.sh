# Output comes while the script runs, and Ctrl-C runs the end probes.
mkfifo output
stap --vm=6.12 -e 'probe begin { println("begin") } probe end { println("end") }' >output &
exec 5<output
head -n 1 <&5
kill -INT $!
cat <&5
wait $!
echo "status $?"
