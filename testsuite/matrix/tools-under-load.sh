# timeout: 3600
# Every tool at once, under 3,000 threads and 10,000 short processes. Each must count exactly, and warn of no loss.
build() { stap -r 6.12 -p4 -m "$1" --example "$@" >/dev/null; }
for tool in $(stap --example | cut -d' ' -f1); do
  case $tool in
    callgraph | funccount | funclatency) build "$tool" 'kernel.function("vfs_read")' --name=crowds ;;
    faultinject) build "$tool" -g vfs_read 5 1000000 ;;
    mallocleak) build "$tool" -c "$FIXTURES/crowds" ;;
    marklatency) build "$tool" "$FIXTURES/task-chores" job__start job__done ;;
    iotop | filetop) build "$tool" 0 ;;
    dstate) build "$tool" --threshold=0 --interval=0 ;;
    syscount | runqlat) build "$tool" --name=crowds ;;
    *) build "$tool" ;;
  esac
done

cat >in-guest <<'GUEST'
mkfifo go
(read -r <go && "$FIXTURES/crowds" threads 3000 && "$FIXTURES/crowds" processes 10000 && true) &
target=$!
for module in *.ko; do
  (staprun -x $target -o "${module%.ko}.out" "$module" 2>&1 || echo "$module failed") >"${module%.ko}.err" &
  until [[ -e ${module%.ko}.out ]]; do sleep 0.1; done
done
echo >go
wait
cat ./*.err | grep -v '^WARNING: [a-z]* saw no'
awk '$1 == "read" || $1 == "kill" { print "syscount", $1, $2 }' syscount.out
echo "strace $(grep -c ' read(3, ' strace.out) $(grep -c no/such/crowd strace.out)"
awk 'NR > 1 { print "funccount", $1 }' funccount.out
awk 'NR == 1 { print "funclatency", $2 }' funclatency.out
echo "callgraph $(grep -c ': -> vfs_read' callgraph.out) $(grep -c ': <- vfs_read' callgraph.out)"
echo "opensnoop $(grep -c no/such/crowd opensnoop.out)"
echo "killsnoop $(grep -c ' crowds ' killsnoop.out)"
echo "exitsnoop $(grep -c 'status 9' exitsnoop.out)"
echo "execsnoop $(grep -c /crowds execsnoop.out)"
awk '$2 == "hog" { print "pagefaults", ($3 >= 5000 && $3 < 5020) }' pagefaults.out
awk 'NR == 1 { print "runqlat", ($1 >= 13000) }' runqlat.out
grep -q ';wait_in_read;' offcputime.out && echo "offcputime has the readers"
GUEST
set +f
"$IN_GUEST" 6.12 bash in-guest
