# Each CPU's records go to a file of their own, and either stap-merge puts them in order.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/peer.sh"
set +f
check() { tr -d ' ' | cmp - <(seq "$1") && echo "in order"; }

staprun -c "$FIXTURES/two-cpus 1000" "$MODULE"
stat -c '%n %s' stpd_cpu*
stap-merge stpd_cpu* | check 2000
peer_merge -o theirs stpd_cpu* >/dev/null && check 2000 <theirs

echo "- with rotation"
staprun -S 1 -o parts -c "$FIXTURES/two-cpus 4000" "$MODULE"
stat -c '%n %s' parts*
stap-merge parts* | check 8000

echo "- under SystemTap's staprun"
peer_staprun -o named -c "$FIXTURES/two-cpus 100" "$MODULE"
stap-merge named_* | check 200
staprun -o named -c true "$MODULE"
stat -c '%n %s' named*
