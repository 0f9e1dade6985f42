# The same module gives the same results under our staprun and under SystemTap's.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/peer.sh"
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
export TZ=ABC-2:30
mkfifo ready
unshare --map-user=70 sh -c 'echo >ready; exec sleep 1000' &
viewer=$!
read -r _ <ready
show() {
  echo "status $?"
  grep -h WARNING errors
  grep -v '^[0-9]*$' output
  grep '^[0-9]*$' output | cmp - <(seq 400)
  eventually rm ran 2>/dev/null
}

for runner in staprun peer_staprun; do
  echo "- $runner"
  $runner -r 7:ssh://host -N $viewer -c "$FIXTURES/two-cpus 200" "$MODULE" greeting=hello >output 2>errors
  show
  $runner -L "$MODULE" stays=1 >/dev/null 2>errors
  "$FIXTURES/two-cpus" 200
  $runner -A "$(basename "$MODULE" .ko)" >output 2>>errors
  show
done
kill $viewer
