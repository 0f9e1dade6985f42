# A flight recorder keeps the format that it was started with, through any number of readers.
# stderr: runs on, detached
# needs: program:babeltrace2
name=$(basename "$MODULE" .ko)
say() { printf %s "$1" >"/proc/systemtap/$name/event"; }
# read_until SIGNAL PATTERN FILE OPTION...: attaches, and sends the signal once the file has the pattern.
read_until() {
  staprun -A "${@:4}" "$name" &
  until grep -qsra "$2" "$3"; do sleep 0.1; done
  kill -s "$1" $!
  wait $!
}

staprun -L --format=json "$MODULE"
say first
exits 1 staprun -A --format=text "$name" 2>&1 | grep ERROR
read_until QUIT first json -o json
say later
read_until TERM later json --format=json -o json
cut -d'"' -f4 json | xargs
grep -o '"fields":.*' json
echo "the same start: $(grep '"start"' json | uniq | wc -l)"

staprun -L --format=ctf "$MODULE"
say first
exits 1 staprun -A "$name" 2>&1 | grep ERROR
read_until QUIT first trace -o trace
say later
read_until TERM later trace.1 -o trace
for trace in trace trace.1; do babeltrace2 "$trace" | grep -o '{ n = .*'; done

staprun -L "$MODULE"
exits 1 staprun -A --format=json "$name" 2>&1 | grep ERROR
say first
read_until TERM first text -o text
