# A rule at an address, in a guest, to a trace on this machine. The guest's kernel is where its image says.
# shellcheck disable=SC2016
address=$(stap --vm -p3 -e 'probe kprobe.function("__x64_sys_getppid") {}' | grep -o 'kprobe.offset = [0-9]*' | cut -d' ' -f3)
address=$(printf %#x $((0xffffffff81000000 + address)))
stap --vm --kprobe "$address" --format=ctf -o trace -c "$FIXTURES/rule-calls 2"
babeltrace2 trace 2>&1 | sed -E "s/^\S+ \S+ //; s/$address/ADDRESS/Ig; s/pid = .*, address/address/" | sort | uniq -c
