# Which processes a probe takes, with -c, with -x, in another mount namespace, and when the program has changed.
# needs: module
knocker=$FIXTURES/knocker
mkfifo ready go

echo "- a child and an orphan of the target, but no stranger"
(read -r <go && "$knocker" 1 && echo >ready) &
cat >family <<SCRIPT
echo >go; read line <ready
$knocker 2
( (read line <go; $knocker 3; echo >ready) & )
echo >go; read line <ready
SCRIPT
staprun -c 'sh family' "$MODULE"

# attach COMMAND...: starts a knocker that waits, and lets it go on once the script has seen it begin.
attach() {
  exec 5<>go
  "$@" <go >ready &
  local pid=$! line
  read -r <ready
  staprun -x "$pid" "$MODULE" | while read -r line; do
    echo "$line"
    [[ $line != begin* ]] || echo >&5
  done
  wait "$pid"
  echo "status $?"
}

echo "- a process that is asleep already"
attach "$knocker" 4 wait

echo "- a process with another file at that path"
cp "$knocker" copy
attach unshare -m sh -c "mount --bind copy $knocker && exec $knocker 5 wait"

echo "- a program that has changed"
exits 1 unshare -m sh -c "mount --bind $FIXTURES/calls $knocker && exec staprun $MODULE" 2>&1 | grep -o 'build ID mismatch'
