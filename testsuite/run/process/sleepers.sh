# Threads that are asleep at the start run their begin probes, and no call of theirs fails or is cut short.
# needs: module
# shellcheck source=testsuite/run/kernel/data/background.sh
source "$SOURCE_DIR/testsuite/run/kernel/data/background.sh"
has_lines() { [[ -e output ]] && (($(wc -l <output) >= $1)); }
mkfifo go ready
exec 5<>go
"$FIXTURES/dozers" <go >ready &
dozers=$!
read -r <ready

staprun -o output "$MODULE" &
script=$!
echo "- while they sleep"
eventually has_lines 8
sort output

echo "- once they wake"
echo >&5
wait "$dozers"
signal_script TERM
wait_for_script
tail -n +9 output | sort
