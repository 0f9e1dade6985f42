# stderr: leaves out each function that .* run.* under a probe
# may-warn: the kernel refused \d+ of the uprobes
# Programs that throw, panic, jump, switch or move stacks, or read return addresses do the same with a probe on
# every function, return, line and library call, and on all of the C library and the unwinder.
"$TEST_DIR/data/run-awkward-programs" >unprobed
staprun -o seen -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >probed
diff unprobed probed
outcome_of() {
  local status
  status=$(sed -n "/^== $1\$/,/^status/s/^status //p" probed)
  echo "ended with $status under: $(sed -n "s/^$1 //p" seen | LC_ALL=C sort | paste -sd ' ')"
}
for program in detours throws goroutines; do echo "$program $(outcome_of $program)"; done
for build in "$FIXTURES"/{detours,throws}-*; do diff <(outcome_of detours) <(outcome_of "${build##*/}"); done
[[ $ARCHITECTURE != x86_64 ]] || diff <(outcome_of panics) - <<<"ended with 0 under: entry library library.return return statement"
