# staprun writes every format by itself, also into a series of files and from the background.
stap --runtime=user -p4 -m count -DMAXACTION_INTERRUPTIBLE=10000000 -e '
  probe begin { for (i = 1; i <= 100000; i++) emit("tick", "n", i) println("main;count 7") exit() }' >/dev/null
# Says whether the numbers on its input are consecutive and end with the last event's.
run_of() { awk 'NR > 1 && $1 != last + 1 { broken = 1 } { last = $1 } END { print broken ? "broken" : "unbroken", "to", last }'; }
json_numbers() { grep -ho '"n":[0-9]*' "$@" | cut -d: -f2; }
ctf_numbers() { for trace; do babeltrace2 "$trace" | grep -o '{ n = [0-9]*' | cut -d' ' -f4; done; }
numbered() { printf '%s\n' "$1".[0-9]* | sort -V; }

echo "== json, in files of 1 MB"
staprun --format=json -S 1 -o json ./count
mapfile -t files < <(numbered json)
echo "several: $((${#files[@]} > 5)), too large: $(find . -name 'json.*' -size +1024k | wc -l)"
head -qn 1 "${files[@]}" | uniq
echo "$(json_numbers "${files[@]}" | wc -l) events, $(json_numbers "${files[@]}" | run_of)"

echo "== ctf, keeping two traces"
staprun --format=ctf -S 1,2 -o trace/ ./count
mapfile -t traces < <(numbered trace)
echo "${#traces[@]} traces, $(ctf_numbers "${traces[@]}" | run_of)"
staprun --format=ctf -S 100 -o trace ./count
echo "replaced by $(numbered trace), with $(ctf_numbers trace.0 | wc -l) events"

echo "== a daemon"
daemon=$(stap --runtime=user -F --format=ctf -o behind -e 'probe begin { emit("tick", "n", 1) } probe end { println("bye") }')
kill "$daemon"
until [[ -s behind.txt ]]; do sleep 0.1; done
echo "event $(ctf_numbers behind), $(cat behind.txt)"

echo "== a flame graph"
staprun --flamegraph graph.svg --title 'a & b' ./count | wc -l
grep -o 'a &#38; b\|count (7,' graph.svg
stap --runtime=user --remote direct: --flamegraph remote.svg -e 'probe oneshot { print("other\nmain;far 2\n") }'
grep -o 'far (2,' remote.svg

echo "== refusals"
exits 1 staprun --format=ctf ./count 2>&1 | grep ERROR
exits 1 staprun --format=json --flamegraph graph.svg ./count 2>&1 | grep ERROR
