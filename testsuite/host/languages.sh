# `profile` under --runtime=user names the frames of Python, Node and Java, and says how where it cannot.
# stderr: the code that process [0-9]+ compiled has no names, .* start node with --perf-basic-prof
# stderr: Python 3[.][0-9]+, and its stacks have only native frames; for Python's, set SPILE_SAMPLER=inside
# stderr: future is Python 3[.]99, and its stacks have only native frames; Python's own are known for 3[.]11
# may-warn: time in system calls was not sampled
# needs: python-3.13
# shellcheck source=/dev/null
source "$SOURCE_DIR/testsuite/fixtures/languages/shares.sh"
profile() { stap --runtime=user --example profile -c "$1" "${@:2}" 250; }
# It says its number, and its map is removed.
with_map() {
  profile "sh -c 'echo \$\$ >number; exec $1'" >folded
  rm "/tmp/perf-$(cat number).map"
  check_shares <folded
}

for python in /usr/bin/python3 "$PYTHON_313"; do
  profile "$python -I -S $LANGUAGES/shop.py 1" --pprof python.pb.gz -o folded
  check_shares <folded
  # A sample may fall on any line, so only the commonest is certain.
  awk '/heavy/ && $NF > most { most = $NF; stack = $0 } END { print stack }' folded | tr ';' '\n' |
    sed -n "s|$LANGUAGES/\(.*\):[0-9]*)\( [0-9]*\)\?$|\1)|p" | paste -sd';'
  go tool pprof -top -lines -cum python.pb.gz 2>/dev/null | grep -o ' heavy .*' | sed -n "1s|$LANGUAGES/||p"
done
with_map "node --no-turbo-inlining --perf-basic-prof --no-logfile-per-isolate $LANGUAGES/split.js 1.5"
javac -d . "$LANGUAGES/Split.java"
with_map "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline Split 1.5"

profile "node $LANGUAGES/split.js 1.5" >/dev/null
SPILE_SAMPLER=outside profile "/usr/bin/python3 -I -S $LANGUAGES/shop.py 0.1" | grep -c Shop || true

cc -rdynamic -o future "$LANGUAGES/future-python.c"
profile ./future >folded 2>warnings
cat warnings >&2
wc -l <warnings
grep -q ';main' folded
