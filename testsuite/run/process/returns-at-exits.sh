# Each call that returns fires once, with its own @entry values and result, and a call that is left fires nothing.
# Every build of a program must give the same lines.
staprun -o lines -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >/dev/null
lines_of() {
  sed -n "s/^$1 //p" lines
}
for program in detours throws goroutines; do
  echo "== $program"
  lines_of $program
done
for path in "$FIXTURES"/{detours,throws}-*; do
  build=${path##*/}
  diff <(lines_of "${build%%-*}") <(lines_of "$build")
done
[[ $ARCHITECTURE != x86_64 ]] || diff <(lines_of panics) - <<'END'
panics::w_catches 3 -3
panics::w_halve 4 2
panics::w_cleans_up 4 12
panics::w_catches 4 12
END
echo "== the rest"
grep -Ev '^(detours|throws|panics|goroutines)' lines
