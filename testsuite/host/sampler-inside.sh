# Sampled by the library, $FIXTURES/touchy and others give the same output and status as they do alone, and never wait
# for staprun.
# needs: program:gdb program:musl-gcc
# shellcheck source=testsuite/host/data/touchy-programs.sh
source "$TEST_DIR/data/touchy-programs.sh"

check() {
  build_counter
  compare_all inside
  count_brief_lives inside
  outrun_staprun inside
  echo "-- with a profiler that connects"
  compare_all protocol
  STALLED=1 compare protocol "$(many_programs)"
}
with_touchy_programs check
