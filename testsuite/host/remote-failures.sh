# --remote against a stand-in for ssh that runs staprun here, and misbehaves in the way that the host's name says.
mkdir bin
cat >bin/ssh <<'END'
#!/bin/bash
host=${*: -2:1} command=${*: -1}
case $host in
  dead) echo "ssh: no route to $host" >&2; exit 255 ;;
  silent) exec sleep 1000 ;;
  bare) exec sh -c "no-$command" 2>/dev/null ;;
  odd) echo 'spile-host 1 ../../x'; exec cat >/dev/null ;;
  chatty) echo "welcome" ;;
  ::1) echo "${*: -5:2}" >asked ;;
  # As at a prompt for a passphrase.
  locked) stty -echo </dev/tty && : >prompted; exec sleep 1000 ;;
  # The job gets through, and then nothing does, as when a cable is pulled.
  cut) exec $command < <(sed -u '/run 0$/q'; until [[ -e reconnected ]]; do sleep 0.1; done) ;;
esac
exec $command
END
chmod +x bin/ssh
export PATH=$PWD/bin:$PATH
try() {
  echo "- $1"
  noting_status stap --runtime=user "${@:2}" >output 2>errors
  echo "status $STATUS"
  sort output
  sed '/hint:/d' errors | sort
}

try "bad hosts do not stop the good" --remote dead --remote chatty --remote bare --remote odd --remote direct: \
  --remote-prefix -G 'word=two words' - <<<'global word = "" probe begin { print(word); warn("careful"); exit() }'
try "-o keeps the command's output out" --remote one -o 'file%%' -c 'echo "from the command"' \
  -e 'probe end { println("from the script") }'
cat file%
STAP_REMOTE_TIMEOUT=2 try "a host that never answers" --remote silent -e 'probe begin { exit() }'
STAP_REMOTE_TIMEOUT=$((4 * SPILE_PATIENCE)) try "a connection that goes silent" --remote cut -e 'probe end { println("stopped") }'
touch reconnected
try "a script that does not build" --remote one -e 'probe begin { exit(' | grep -a 'status\|remote-failed' |
  sed 's/Linux [^ ]*/Linux X/'

try "an IPv6 address with a port" --remote '[::1]:2222' -e 'probe oneshot { println("connected") }'
cat asked
echo "- a time-out at a prompt leaves the terminal as it was"
STAP_REMOTE_TIMEOUT=2 script -qec "stap --runtime=user --remote locked -e 'probe oneshot {}' 2>errors; stty -a >terminal" \
  /dev/null >/dev/null
[[ -e prompted ]] && grep -ow -- '-\?echo' terminal

echo "- lines stay whole, and rotate"
stap --runtime=user --remote one --remote two -S 1 -o lines -DMAXACTION=100000 \
  -e 'probe begin { for (i = 0; i < 9000; i++) printf("%50s%49s\n", "left", "right"); exit() }'
for file in lines.0 lines.1; do uniq -c <$file | tr -s ' '; done
