# needs: bpf x86_64
# may-warn: leaves out the returns of
# may-warn: the kernel refused \d+ of the uprobes
# stderr: returns were missed because their functions left by a jump through a pointer
# BPF sees the same returns as a module, but for those that take a breakpoint in the caller.
staprun -o lines -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >/dev/null
in_caller='^(asm|w_switch 2|asm_holds_data|asm_runs_on|swapcontext|w_tail_by_pointer|w_tail_to_jump|w_tail_to_library)\b'
for program in detours throws goroutines; do
  sed -n "/^== $program\$/,/^==/{/^==/!p}" "$TEST_DIR/returns-at-exits.out" | grep -Ev "$in_caller" >expected
  sed -n "s/^$program //p" lines | grep -Ev "$in_caller" | diff expected -
  echo "$program is as under a module"
done
grep 'deep calls' lines
