# A run that never starts leaves alone what an earlier one wrote, and nothing is written over a script.
run() { stap --runtime=user "$@"; }
script='probe begin { emit("once", "n", 1) exit() }'
no_process=(-x 4000000)

run --format=ctf -o trace -e "$script"
run --format=ctf -o trace "${no_process[@]}" -e "global idle $script" 2>/dev/null
echo "ctf: status $?, $(babeltrace2 trace | wc -l) event"

run --format=json -o file -e "$script"
run --format=json -o file "${no_process[@]}" -e "global idle $script" 2>/dev/null
echo "json: status $?, $(grep -c once file) event"
run --format=json -o file -e "global idle ${script/once/again}" 2>/dev/null
echo "replaced: $(grep -o '"type":"warning"\|once\|again' file | uniq | paste -sd' ')"

echo kept >file
run --remote direct: -o file -e 'probe begin { exit(' 2>/dev/null
echo "remote: status $?, $(cat file)"

echo 'main;yesterday 7' >folded
run --flamegraph graph.svg -o folded "${no_process[@]}" -e 'probe begin { println("main;today 1") exit() }' 2>/dev/null
echo "flame graph: status $?, $(compgen -G '*.svg' | wc -l) drawn"

echo "$script" >program
run -m program program 2>&1 | grep ERROR
cat program
