# needs: module
# staprun against a real module: settings, names, refusals, signals and output that cannot be written.
try() {
  echo "- $1"
  with_status "${@:2}" 2>&1 | sed -E "s|'/[^']*[.]ko'|MODULE|; s/Linux [^ ,]+/Linux X/g; /hint:/d"
}
try "settings" staprun "$MODULE" 'label=two  words' lable=x
try "a failed command" staprun -c 'sh -c "exit 3"' "$MODULE" stay=1
try "a command that outlives the script" staprun -c 'sleep 1000' "$MODULE"
try "a full disk" staprun -o /dev/full "$MODULE" flood=1
sed "s/vermagic=${RELEASE:0:1}/vermagic=0/" "$MODULE" >other.ko
try "another kernel's module" staprun "$PWD/other.ko"

echo "- a closed pipe"
exits 1 staprun "$MODULE" flood=1 2>errors | head -n 1
cat errors

mkfifo output
staprun "$MODULE" stay=1 >output &
exec 5<output
read -r <&5
try "a name in use" staprun "$MODULE"
try "-R" staprun -R "$MODULE" label=renamed
echo "- a signal"
kill -INT $!
cat <&5
wait $!
echo "status $?"
