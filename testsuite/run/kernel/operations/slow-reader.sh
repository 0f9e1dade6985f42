# While the output's reader stalls, whole lines are dropped, and the count of them is exact.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
staprun -b 1 -c "$FIXTURES/two-cpus 3000" "$MODULE" 2>errors | {
  read -r _
  eventually eval '! pgrep -x two-cpus >/dev/null'
  cat >output
}
echo "status ${PIPESTATUS[0]}"
dropped=$(sed -n 's/^WARNING: \([0-9]*\) records of output were dropped.*/\1/p' errors)
echo "$((dropped > 0)) $((1 + dropped + $(grep -cE '^ {995}line$' output)))"
