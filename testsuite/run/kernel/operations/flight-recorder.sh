# A script runs on with no staprun, keeps its newest output, and survives whatever happens to its readers.
# shellcheck source=/dev/null
source "$TEST_DIR/../data/background.sh"
name=$(basename "$MODULE" .ko)
try() {
  with_status "$@" 2>&1 | sed "s/$name/NAME/g; /hint:/d"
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
echo "some were overwritten: $((overwritten > 0)), with those kept: $((overwritten + $(wc -l <output)))"
sort -cnu output && exits 1 grep -cvE '^[0-9 ]{99}$' output | sed 's/^/malformed lines: /'
sed "1d; s/$name/NAME/" errors

echo "- a reader that is killed in the middle of a record"
echo >"$(script_file print)"
dd bs=11 count=1 status=none <"$(script_file trace0)" >/dev/null
dd bs=11 count=1 status=none <"$(script_file trace1)" >/dev/null
attach 24001
kill -KILL $reader
exits 137 wait $reader 2>/dev/null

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

echo "- attached again to the same file"
staprun -o log "$MODULE" 2>/dev/null &
eventually grep -qs begin log
kill -QUIT $!
wait $!
echo >"$(script_file quit)"
staprun -A -o log "$name" 2>/dev/null
cat log

echo "- unloading"
staprun -o started "$MODULE" &
eventually grep -qs begin started
kill -KILL $!
exits 137 wait $! 2>/dev/null
try staprun -d "$name"
staprun -L -c 'touch ran' "$MODULE"
eventually test -e ran
staprun -L -R "$MODULE"
find /proc/systemtap -name .cmd | wc -l | sed 's/^/scripts loaded: /'
try staprun -d '*' | sed "s/'NAME[^']*'/NAME/; s/ from '.*';/ from NAME;/; s/;.*//"
find /proc/systemtap -name .cmd | wc -l | sed 's/^/scripts loaded: /'
