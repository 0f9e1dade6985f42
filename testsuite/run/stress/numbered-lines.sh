# module: ledger
# Two CPUs print 100,000 lines in pieces while a fast timer prints too. Each arrives whole, once and in order.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
for _ in $(rounds 1 5); do
  staprun -o output -c "$FIXTURES/two-cpus 50000" "$MODULE"
  awk '$1 != NR || $3 != "line" || $4 != $1 || NF != 4 { broken++ } { lines[$2]++ }
       END { print lines["cpu0"], lines["cpu1"], (lines["timer"] > 0), broken + 0 }' output
done | sort -u
