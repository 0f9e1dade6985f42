# needs: module
# module: ledger saboteur
# Whichever allocation or registration fails, staprun says so and everything before it is undone.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
countdown=/sys/module/saboteur/parameters/countdown
echo 1000000 >$countdown
staprun -c "$FIXTURES/storm 1" "$MODULE"
steps=$((1000000 - $(<$countdown)))
echo "$steps steps" >&2
((steps > 40)) && echo "a start has many steps"

in_background "$FIXTURES/storm"
for ((step = steps; step > 0; step -= $(amount 17 1))); do
  echo "$step" >$countdown
  status=0
  staprun -c "$FIXTURES/storm 1" "$MODULE" >output 2>errors || status=$?
  # The runtime can do without some things.
  [[ $status == 0 && $(<output) == "ended" || $status == 1 && $(<errors) == *ERROR:* ]] ||
    echo "step $step: status $status, $(cat output errors)"
  failures=$((failures + status))
done
((failures >= steps / $(amount 17 1) / 2)) && echo "most are needed"
