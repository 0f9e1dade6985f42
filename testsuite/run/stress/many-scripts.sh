# module: ledger
# Eight scripts, or twenty, start and stop together on the same places, and each counts its own target exactly.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
copies=$(amount 8 20)
mkfifo gate
exec 3<>gate
all_are_waiting() { (($(find . -name 'waiting*' | wc -l) == copies)); }
for _ in $(rounds 1 5); do
  rm -f waiting* output*
  for copy in $(seq "$copies"); do
    staprun -R -o "output$copy" -c "sh -c ': >waiting$copy; read -r _ <gate; exec $FIXTURES/storm 2'" "$MODULE" &
  done
  eventually all_are_waiting
  seq "$copies" >&3
  wait
  (($(cat output* | wc -l) == copies)) && cat output*
done | sort -u
