# A script runs on with no staprun, keeps its newest output, and survives whatever happens to its readers.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
name=$(basename "$MODULE" .ko)
try() {
  "$@" 2>&1 | sed "s/$name/NAME/g; /hint:/d"
  echo "status ${PIPESTATUS[0]}"
}
attach() {
  rm -f output
  staprun -A -o output "$name" 2>errors &
  reader=$!
  eventually grep -qs "^$1 " output
}

echo "- detached, the newest records are kept and the rest are counted"
try staprun -L "$MODULE"
"$FIXTURES/two-cpus" 12000
attach 24000
try staprun -A "$name"
try staprun -d "$name"
try staprun -d '*'
kill -QUIT $reader
wait $reader
echo "status $?"
overwritten=$(sed -n 's/^WARNING: \([0-9]*\) of the oldest records.*/\1/p' errors)
echo "$((overwritten > 0)) $((overwritten + $(wc -l <output)))"
sort -cnu output && grep -cvE '^[0-9 ]{99}$' output
sed "1d; s/$name/NAME/" errors

echo "- a reader that is killed in the middle of a record"
echo >"$(script_file print)"
dd bs=11 count=1 status=none <"$(script_file trace0)" >/dev/null
dd bs=11 count=1 status=none <"$(script_file trace1)" >/dev/null
attach 24001
kill -KILL $reader
wait $reader 2>/dev/null

echo "- exit() while detached"
echo >"$(script_file quit)"
try staprun -A "$MODULE"
try staprun -A "$name"

echo "- a module that was loaded and never started"
insmod "$MODULE"
dd count=1 status=none <"$(script_file .cmd)" >/dev/null
rm output
staprun -A -o output "$name" &
eventually grep -qs begin output
kill -INT $!
wait $!
cat output

echo "- unloading"
staprun -o started "$MODULE" &
eventually grep -qs begin started
kill -KILL $!
wait $! 2>/dev/null
try staprun -d "$name"
staprun -L -c 'touch ran' "$MODULE" 2>/dev/null
eventually test -e ran
staprun -L -R "$MODULE" 2>/dev/null
find /proc/systemtap -name .cmd | wc -l
try staprun -d '*'
find /proc/systemtap -name .cmd | wc -l
