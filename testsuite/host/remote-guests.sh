# --remote over OpenSSH to two guests with different kernels, and modules for a kernel that demands signatures.
# stderr: discarded 2 records .* of unread output from 'recorder'
# shellcheck source=testsuite/host/data/ssh-guests.sh
source "$TEST_DIR/data/ssh-guests.sh"
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
has_lines() { [[ -e $2 && $(wc -l <"$2") -ge $1 ]]; }
is_clear() { [[ -z $(ssh "$1" ls /proc/systemtap) ]]; }

echo "- a build for each kernel, a dead host, and Ctrl-C"
script='
  global calls
  probe begin { printdln(" ", remote_id(), remote_uri(), %( kernel_v >= "6.12" %? "6.12" %: "6.1" %)) }
  probe kernel.function("__x64_sys_getppid") { if (execname() == "two-cpus") printf("%-200d|\n", ++calls) }
  probe end { println("end ", calls) }'
# With the runtimes built, the waits below are short.
for series in 6.1 6.12; do stap -p4 -r $series -e "$script" >/dev/null; done
setsid stap --vp 00010 --remote old --remote ssh://root@new --remote dead --remote new --remote-prefix -e "$script" \
  >output 2>errors &
stap=$!
eventually has_lines 3 output
ssh old "$FIXTURES/two-cpus" 1000 &
ssh new "$FIXTURES/two-cpus" 1500
wait $!
kill -INT -- -$stap
with_status wait $stap
grep -v '|$' output | sort
grep -E '^.: [0-9 ]{200}[|]$' output | cut -c 1 | sort | uniq -c | tr -s ' '
grep -c '^Pass 4' errors
grep ^ERROR errors

echo "- a dropped connection unloads the module"
stap --remote new -e "$script" >dropped 2>errors &
eventually has_lines 1 dropped
pkill -KILL -P $! -x ssh
with_status wait $!
grep ^ERROR errors
eventually is_clear new

echo "- timeout's signals, with a shared connection and a command in ssh's configuration"
cp ssh-config plain-config
printf '  ControlMaster auto\n  ControlPath /tmp/spile-ssh-%s\n  RemoteCommand false\n' $$ >>ssh-config
timeout 600 stap --remote "[127.0.0.1]:$new_port" -e "$script" >stopped &
eventually has_lines 1 stopped
kill -TERM $!
with_status wait $!
tail -n 1 stopped
mv plain-config ssh-config

echo "- the flight recorder"
stap -F -m recorder --remote old -e "$script" 2>&1
ssh old staprun -d recorder

echo "- rules, as JSON and as a trace for each host"
rule=(--remote old --remote new --kprobe group=__x64_sys_getpgrp -c "$FIXTURES/rule-calls 10")
stap "${rule[@]}" --format=json | grep '"event"' | cut -d, -f2,3 | sort | uniq -c | tr -s ' '
stap "${rule[@]}" --format=ctf -o trace
babeltrace2 trace 2>&1 | cut -d' ' -f3,4 | sort | uniq -c | tr -s ' '
stap --remote new --kprobe schedule -T 1 --format=json | cut -d'"' -f4 | uniq

echo "- namespaces and users"
viewer=$(ssh old "unshare --map-user=70 sh -c 'sleep 1000 >/dev/null 2>&1 & echo \$!'")
stap --remote old "--target-namespaces=$viewer" -e 'probe begin { println(ns_uid()) exit() }'
exits 1 stap --remote new --privilege=stapsys --user=nobody -e 'probe begin { exit() }' 2>&1

echo "- a cgroup that only the host has"
ssh new 'mkdir /tmp/groups && mount -t cgroup2 none /tmp/groups && mkdir /tmp/groups/pod'
stap --remote new --cgroup /pod -c "sh -c '$FIXTURES/two-cpus 5; echo 0 >/tmp/groups/pod/cgroup.procs; $FIXTURES/two-cpus 7'" -e '
  global calls
  probe syscall.getppid { if (is_selected() && execname() == "two-cpus") calls[cgroup_path()]++ }'
exits 1 stap --remote old --cgroup /pod -e 'probe begin { exit() }' 2>&1

echo "- signatures"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=spile-test -keyout 'my key' -outform DER -out certificate 2>/dev/null
hello='probe begin { println("hello") exit() }'
for host in old new; do
  stap --remote $host '--sign-module=my key,certificate' -m "signed_$host" -e "$hello"
  modinfo -F signer "signed_$host.ko"
  ssh $host 'echo 1 >/sys/module/module/parameters/sig_enforce'
done
# A module ends in its signature, 12 bytes that give the signature's length, and a marker of 28.
length=$(tail -c 32 signed_old.ko | od -An -N4 -tu4 --endian=big)
head -c -$((length + 40)) signed_old.ko >content
tail -c $((length + 40)) signed_old.ko | head -c $((length)) >signature
openssl x509 -inform DER -in certificate -out certificate.pem
openssl cms -verify -binary -inform DER -in signature -content content -certfile certificate.pem \
  -CAfile certificate.pem -out /dev/null 2>&1
{
  exits 1 stap --remote old --remote new -e "$hello"
  exits 1 stap --remote old '--sign-module=my key,certificate' -e "$hello"
} 2>&1 | sed -n "s|'/[^']*'|MODULE|p"
stop_guests
