# needs: translator
# 100,000 calls from two CPUs are exactly that many events, in each format. The default buffers can hold them all.
# timeout: 600
# shellcheck source=/dev/null
source "$TEST_DIR/data/events.sh"
# shellcheck source=/dev/null
source "$TEST_DIR/data/addresses.sh"
offset=$(grep -q ^CONFIG_X86_KERNEL_IBT=y "$KERNEL_CONFIG" && echo 9 || echo 5)
record() {
  # shellcheck disable=SC2086
  stap $STAP_OPTIONS -m "$MODULE_NAME" --kprobe __x64_sys_getppid --kprobe "group=__x64_sys_getpgrp+$offset" \
    -c "$FIXTURES/rule-calls 10000" "$@"
}
getppid=$(address_of __x64_sys_getppid)
getpgrp=$(printf %x $((0x$(address_of __x64_sys_getpgrp) + offset)))
# A main thread's pid and tid are the same.
plainly() {
  sed -E "s/0x$getppid/GETPPID/I; s/0x$getpgrp/GETPGRP+OFFSET/I" |
    sed -E 's/(\bpid[^0-9]+)([0-9]+)([^0-9]+)\2\b/\1P\3P/; s/(\b[pt]id[": =]+)[0-9]+/\1N/g'
}

record -o text >/dev/null
count_rest ' ' <text | plainly

# The command's imitation of an event goes to standard error.
# stderr: "name":"forged"
record --format=json >json
awk -F '"time":[0-9]+,"seconds":[0-9]+,"nanoseconds":[0-9]+' '{ print " " $1 (NF > 1 ? "TIME" : "") $2 }' json | count_rest ' ' | plainly

before=$EPOCHSECONDS
record --format=ctf -o 'a trace' >/dev/null
ls 'a trace'
{ babeltrace2 --clock-seconds --no-delta 'a trace' >ctf; } 2>&1
count_rest ' ' <ctf | plainly
IFS='[.' read -r _ second _ <ctf
((before - 1 <= second && second <= EPOCHSECONDS + 1)) && echo "the clock is real"
