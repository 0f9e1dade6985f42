# needs: module
# module: ledger saboteur
# SIGINT in the middle of a long attach ends it there. No probe runs, and the module goes.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
in_background "$FIXTURES/storm"
echo 1 >/sys/module/saboteur/parameters/interrupts
for round in $(rounds 1 10); do
  echo $((round * 100)) >/sys/module/saboteur/parameters/countdown
  with_status staprun "$MODULE" 2>&1
  compgen -G '/sys/module/case_*' || true
done | sort -u
