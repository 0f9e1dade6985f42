# Sampled by perf events, $FIXTURES/touchy and others give the same output and status as they do alone, and never wait
# for staprun.
# needs: program:gdb program:musl-gcc
# shellcheck source=testsuite/host/data/touchy-programs.sh
source "$TEST_DIR/data/touchy-programs.sh"

# The fixture has no frame pointers, and unloads the library before its samples are named.
unwind_copies() {
  SPILE_SAMPLER=outside stap --runtime=user -DMAXBACKTRACE=20 -o stacks \
    -c "./obedient 'burn 200' 'thread 200' 'visit 200 ./libburner.so' >/dev/null" -e '
    global seen probe timer.profile { seen[execname(), fold_usyms(ubacktrace())]++ }
    probe end { foreach ([name, stack] in seen) println(name, " ", stack) }' 2>/dev/null
  grep -E ';(spin|burn_in_library)$' stacks | sed -E 's/ .*;(main|in_thread);/ \1;/' | sort -u
}

unwind_32_bits() {
  SPILE_SAMPLER=outside stap --runtime=user -c "./stacks-32 churn" -e 'probe timer.profile {
    if (fold_usyms(ubacktrace()) =~ ";(main;churn;through_library);.*;(compare;summit)") { println(matched(1), " ", matched(2)) exit() } }' \
    2>/dev/null
}

check() {
  build_counter
  if ! SPILE_SAMPLER=outside staprun ./counter -c true >messages 2>&1; then
    cat messages >&2
    grep -q "cannot open a perf event" messages && exit 77
  fi
  compare_all outside
  count_brief_lives outside
  outrun_staprun outside
  unwind_copies
  unwind_32_bits
}
with_touchy_programs check stacks-32
