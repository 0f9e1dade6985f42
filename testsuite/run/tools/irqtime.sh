# example: irqtime
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
# The tool's counts lie between those of the kernel during the work, and those around the tool's whole run.
disk=$(basename "$(realpath /sys/block/vda/device)")
counts() { awk -v "disk=$disk" '$1 == "LOC:" || $NF == "arch_timer" || $1 == "NET_RX:" || index($NF, disk "-req.") == 1 {
  print ($1 ~ /^[0-9]/ ? $NF : $1), $2 + $3 }' /proc/interrupts /proc/softirqs; }
counts >outside-before
start
counts >before
taskset -c 0 "$FIXTURES/chores" disk
"$FIXTURES/net-chores" talk
counts >after
stop
counts >outside-after
paste outside-before before after outside-after | sed 's/^LOC:/local_timer/; s/^NET_RX:/NET_RX/' >kernel
awk 'NR == FNR { least[$1] = $6 - $4; most[$1] = $8 - $2; next }
  $2 in least { print $1, $2 ~ /^virtio/ ? "disk" : $2 ~ /timer/ ? "timer" : $2,
    ($3 > 0 && $3 >= least[$2] && $3 <= most[$2]), ($4 > 0 && $5 <= $6) }' \
  kernel output | sort -u
events "$FIXTURES/net-chores talk" NET_RX | sed -E 's/"count":[0-9]+/"count":N/'
