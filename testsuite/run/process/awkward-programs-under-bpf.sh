# needs: bpf function:bpf_uprobe_multi_link_attach
# stderr: leaves out the returns of
# may-warn: leaves out each function that
# may-warn: the kernel refused \d+ of the uprobes
# may-warn: returns were missed because their functions left by a jump through a pointer
# Programs that throw, panic, jump, switch or move stacks, or read return addresses do the same with a probe on
# every function, return, line and library call.
"$TEST_DIR/data/run-awkward-programs" >unprobed
staprun -o seen -c "$TEST_DIR/data/run-awkward-programs" "$MODULE" >probed
diff unprobed probed
grep -E '^(detours|throws|goroutines) ' seen | LC_ALL=C sort
