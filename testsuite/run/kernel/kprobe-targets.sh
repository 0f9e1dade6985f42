# Whose events a rule keeps: the target's and its children's, or with no target all but the reader's own.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
calls="$FIXTURES/rule-calls"
mkfifo turn

# The target's child makes 4 calls, and a bystander 400.
staprun -o output -c "sh -c 'echo >turn; read -r _ <turn; $calls 1; true'" "$MODULE" >/dev/null &
read -r _ <turn
"$calls" 100 >/dev/null
echo >turn
wait
echo "with a target: $(grep -c ' group ' output)"

rm output
staprun -o output "$MODULE" &
reader=$!
has_started() { echo >/dev/null && [[ -s output ]]; }
eventually has_started
"$calls" 100 >/dev/null
kill "$reader"
wait
echo "with none: $(grep -c ' group .* process="\(rule-calls\|a\)' output), the reader's $(grep -c " pid=$reader " output)"
