# module: ledger
# A script with every kind of probe comes and goes under load, and leaves no memory and no open file behind.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
kernel_kilobytes() {
  sync
  echo 2 >/proc/sys/vm/drop_caches
  awk '/^(SUnreclaim|VmallocUsed|Percpu):/ { sum += $2 } END { print sum }' /proc/meminfo
}
cycles() {
  in_background "$FIXTURES/storm"
  for _ in $(rounds "$@"); do staprun -c "$FIXTURES/storm 2" "$MODULE" 2>&1; done
  stop_workloads
}

# A mount that the module still refers to cannot be unmounted.
mount --bind "$FIXTURES/storm" "$FIXTURES/storm"
cycles 3 20 >output
# Only many cycles show a leak in the kernel's own totals, and a kernel that checks memory holds freed blocks back.
if [[ -n $SPILE_LONG ]]; then
  before=$(kernel_kilobytes)
  cycles 0 200 >>output
  growth=$(($(kernel_kilobytes) - before))
  ((growth < 200 * 8)) || [[ $RELEASE == *-checked ]] || echo "200 cycles took $growth kB"
fi
umount "$FIXTURES/storm"
sort -u output
