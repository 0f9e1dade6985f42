# Each call that returns fires once, with its own @entry values and result, and a call that is left fires nothing.
# Every build of a program must give the same lines.
staprun -o lines -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >/dev/null
lines_of() {
  sed -n "s/^$1 //p" lines
}
for program in detours throws panics goroutines; do
  echo "== $program"
  lines_of $program
done
for build in {detours,throws}-{gcc0,clang2,clangs}; do
  diff <(lines_of "${build%%-*}") <(lines_of "$build")
done
echo "== the rest"
grep -Ev '^(detours|throws|panics|goroutines)' lines
