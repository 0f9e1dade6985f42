# Under --runtime=user, -G sets only the script's own global and warns of a wrong name. Field names are never cut.
# stderr: 1 string was cut short
mkdir own
echo 'private global n = 1 function hidden() { return n++ }' >own/hidden.stp
stap --runtime=user -I own -G n=9 -G bond=5 -e 'global n, bound probe begin { printdln(" ", n++, bound++, hidden()) exit() }' 2>&1
stap --runtime=user -DMAXSTRINGLEN=8 --format=json -e 'probe begin { emit("e", "latency_us", 1, "latency_ns", 2) exit() }' |
  grep -o '"fields":{[^}]*}'
