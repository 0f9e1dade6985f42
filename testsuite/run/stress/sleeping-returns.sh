# module: ledger
# needs: trampoline
# A script unloads while calls sleep in its frames. They return unharmed, unseen by the script that has taken its place,
# and the keeper goes when the last has.
# shellcheck source=/dev/null
source "$TEST_DIR/data/stress.sh"
keeper=/sys/module/spile_returns_1
mkfifo pipe
exec 3<>pipe
for _ in $(rounds 2 30); do
  sleepers=()
  for _ in 1 2; do
    launch
    for _ in 1 2 3; do
      "$FIXTURES/sleeper" <&3 &
      sleepers+=($!)
    done
    for sleeper in "${sleepers[@]}"; do eventually grep -q 'pipe_read' "/proc/$sleeper/wchan"; done
    echo "frames in a sleeper's stack: $(grep -c spile_probed_call "/proc/$!/stack")"
    halt
  done
  exits 1 rmmod "${keeper##*/}" 2>/dev/null && echo "the keeper stays"
  launch
  printf zzzzzz >&3
  wait "${sleepers[@]}"
  state_is "0 0" && echo "the later script saw none of that"
  halt
done | sort -u
