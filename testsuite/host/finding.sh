# env: SYSTEMTAP_DEBUGINFO_PATH=
# --type, -l with no family, and a tracepoint's fields in -L; for the kernel, from BTF alone.
# shellcheck disable=SC2016
cat >shapes.c <<'END'
enum sign { MINUS = -1, PLUS = 1 };
typedef struct shape {
  char tag;
  long area;
  union { int side; char name[12]; };
  unsigned flag : 1, kind : 3;
  enum sign sign;
} shape_t;
shape_t shape;
int main(void) { return 0; }
END
gcc -g shapes.c -o shapes
stap --type shape_t ./shapes
stap --type 'enum sign' ./shapes
stap -r "$RELEASE" --type 'struct list_head'
stap -r "$RELEASE" --type TCP_LISTEN | grep ESTABLISHED
stap -r "$RELEASE" --type 'enum charge' "$MODULES/specimen.ko"
exits 1 stap -r "$RELEASE" --type 'struct list_haed' 2>&1 | grep -o "did you mean 'list_head'"
exits 1 stap --type struct file 2>&1 | grep -o 'quote the type'

list() { stap -r "$RELEASE" -w "$@"; }
list -l '*tcp_retrans*' | grep -E 'retransmit_skb"' | grep -v '"_\|"[a-z_]*trace_\|"[a-z]*_tcp'
list -l 'ovl_open'
list -l 'sched:sched_swi*'
list -l '*.dup3' | grep '^sys'
list -l 'dup3' | grep '^sys'
list -l 'begin'
list -l '*neshot' | grep -x oneshot
exits 1 list -l '*no_such_thing*' 2>&1 | grep -o unknown-probe-point

list -L 'kernel.trace("sched_switch")' | grep -oE '\$(prev_comm|prev_pid|prev_state):'
list -L 'kernel.trace("block_rq_issue")' | grep -oE '\$(bytes|cmd):[a-z]+'
# Only a script that reads a field pays for any.
for value in '$prev->pid' '$$vars' '$prev_pid'; do
  list -p3 -e "probe kernel.trace(\"sched_switch\") { println($value) }" >script.c
  if grep -q stp_fn___trace_record script.c; then echo "$value makes a record"; fi
done
exits 1 list -g -p2 -e 'probe kernel.trace("sched_switch") { $prev_pid = 1 }' 2>&1 | grep -c 'semantic error'
