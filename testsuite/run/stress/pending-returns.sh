# module: ledger
# Calls that are blocked under return probes, in the kernel and in a program, return after the script has gone.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
mkfifo pipe
exec 3<>pipe
for _ in $(rounds 2 30); do
  launch
  for _ in 1 2 3; do "$FIXTURES/sleeper" <&3 & done
  eventually state_is "3 3"
  halt
  printf zzz >&3
  wait
done | sort -u
