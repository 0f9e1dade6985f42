# stderr: leaves out each function that .* runs wrongly under a probe
# may-warn: the kernel refused \d+ of the uprobes
# Programs that throw, panic, jump, switch or move stacks, or read return addresses do the same with a probe on
# every function, return, line and library call, and on all of the C library and the unwinder.
"$TEST_DIR/data/run-awkward-programs" >unprobed
staprun -o seen -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >probed
diff unprobed probed
for program in {detours,throws}{,-gcc0,-clang2,-clangs} panics goroutines; do
  status=$(sed -n "/^== $program\$/,/^status/s/^status //p" probed)
  echo "$program ended with $status under: $(sed -n "s/^$program //p" seen | LC_ALL=C sort | paste -sd ' ')"
done
