# A run that never starts leaves alone what an earlier one wrote, and nothing is written over a script.
run() { stap --runtime=user "$@"; }
script='probe begin { emit("once", "n", 1) exit() }'
no_process=(-x 4000000)

run --format=ctf -o trace -e "$script"
noting_status run --format=ctf -o trace "${no_process[@]}" -e "global idle $script" 2>/dev/null
echo "ctf: status $STATUS, $(babeltrace2 trace | wc -l) event"

run --format=json -o file -e "$script"
noting_status run --format=json -o file "${no_process[@]}" -e "global idle $script" 2>/dev/null
echo "json: status $STATUS, $(grep -c once file) event"
run --format=json -o file -e "global idle ${script/once/again}" 2>/dev/null
echo "replaced: $(grep -o '"type":"warning"\|once\|again' file | uniq | paste -sd' ')"

echo kept >file
noting_status run --remote direct: -o file -e 'probe begin { exit(' 2>/dev/null
echo "remote: status $STATUS, $(cat file)"

echo 'main;yesterday 7' >folded
noting_status run --flamegraph graph.svg -o folded "${no_process[@]}" -e 'probe begin { println("main;today 1") exit() }' 2>/dev/null
echo "flame graph: status $STATUS, $(find . -name '*.svg' | wc -l) drawn"

echo "$script" >program
exits 1 run -m program program 2>&1 | grep ERROR
cat program
