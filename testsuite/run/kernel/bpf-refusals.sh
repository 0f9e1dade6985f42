# needs: bpf
# A missing capability or a PID namespace is named, and a killed staprun leaves nothing attached.
# shellcheck source=/dev/null
source "$TEST_DIR/data/background.sh"
for kept in bpf perfmon; do
  exits 1 setpriv --bounding-set "-all,+$kept" staprun "$MODULE" 2>&1 | grep -o 'needs CAP_[A-Z]*,'
done
exits 1 unshare --pid --fork --mount-proc staprun "$MODULE" 2>&1 | grep -o 'inside a PID namespace'

has_no_program() { ! grep -qE 'bpf_prog_[0-9a-f]*_spile' /proc/kallsyms; }
staprun "$MODULE" >output &
eventually grep -q started output
has_no_program || echo "its programs are loaded"
kill -KILL $!
noting_status wait $! 2>/dev/null
eventually has_no_program && echo "none is left"
