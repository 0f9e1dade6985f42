# example: execsnoop
# may-warn: WARNING: 1 string was cut short
# shellcheck source=testsuite/run/tools/data/ways.sh
source "$TEST_DIR/data/ways.sh"
check() { awk '$4 ~ /family$/ { first = first ? first : $1; $1 = ""; $2 = $2 == first; print }'; }
each_way "$FIXTURES/family"
events "$FIXTURES/family" second

printf -v long '%6000s' ''
everywhere "/bin/true \$'\\e[2J' ${long// /x}"
awk '$4 == "/bin/true" { print $5, length($6), substr($6, length($6) - 3) }' output
