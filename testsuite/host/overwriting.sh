# stap writes over no input and no stranger's file, and leaves an output file alone until the script has started.
run() { stap --runtime=user "$@"; }
refusal() { exits 1 run "$@" 2>&1 | sed -n 1p; }
echo 'probe oneshot { println("new") }' >s.stp
cp /bin/true app
refusal -m app -c ./app s.stp
refusal -m app s.stp
refusal -o s.stp s.stp
refusal -o app -c ./app s.stp
cmp app /bin/true

echo "- its own product, by the umask"
(umask 077 && run -p4 -m built s.stp && run -p4 -m built s.stp && run --format=ctf -o trace s.stp) >/dev/null
stat -c '%a %n' built trace trace/metadata
exits 1 staprun -o built ./built 2>&1 | sed -n 1p

echo "- a start that fails"
echo earlier >log
run -p4 -m counter -e 'global n = 1 probe oneshot { println(n) }' >/dev/null
exits 1 staprun -o log ./counter n=many 2>/dev/null
run -o /dev/stdout s.stp >>log
cat log

echo "- an earlier run's parts"
touch part.0 part.1 part.7 part.old
run -S 1 -o part s.stp
echo part*

echo "- emptied from outside"
run -o rotated -c 'until [ -s rotated ]; do sleep 0.05; done; : >rotated' -e 'probe begin, end { println(pp()) }'
cat rotated
