# An ordinary user profiles $FIXTURES/shares, Python, a pipeline and a running process, with no kernel module.
# stderr: WARNING: [0-9]+ samples: .* complete
# shellcheck source=testsuite/host/data/ordinary-user.sh
source "$TEST_DIR/data/ordinary-user.sh"

shares() {
  stap --runtime=user -DMAXACTION=10000 -c ./shares shares.stp
}

flame_graph() {
  cat >busy.py <<'END'
import decimal, json, time
while time.process_time() < 2:
    json.loads(json.dumps([str(decimal.Decimal(i) / 7) for i in range(300)]))
END
  stap --runtime=user --example profile --flamegraph python.svg -o folded -c '/usr/bin/python3 -S busy.py'
  /usr/bin/python3 -c 'import xml.dom.minidom; print(xml.dom.minidom.parse("python.svg").documentElement.tagName)'
  grep -o -m 1 _PyEval_EvalFrameDefault python.svg | head -n 1
  awk '{ all += $NF } /^python3;_start;__libc_start_main;/ { whole += $NF }
    END { print "97 Hz for 2 s:", (all > 170 && all < 230), "complete:", (whole >= all * 0.95) }' folded
}

# The stacks are named after their processes have gone.
descendants() {
  stap --runtime=user -c './obedient "deep 300" | ./obedient "visit 500 ./libburner.so" >/dev/null' -e '
    global s probe timer.profile { s[ucallers(2)] <<< 1 }
    probe end { foreach (b in s) { print_ustack(b) println(usymfileline(strtol(b, 16))) } }' >stacks
  grep -oE ' : (spin|descend|burn_in_library)\+|^.*/burn.h:' stacks | sed 's,.*/,,' | sort -u
}

# A program that links the library is attached to twice, and one that preloads it across an exec, until it exits.
attach() {
  echo 'int main(void) { for (;;); }' >loop.c
  cc loop.c -o loop -Wl,--no-as-needed "$SAMPLER" -Wl,-rpath,"${SAMPLER%/*}"
  ./loop &
  # shellcheck disable=SC2016
  local loop=$! script='global n probe timer.profile {
    if (probefunc() == @1 && ++n == 10) { printdln(" ", execname(), pid() == target(), probe_type()) if ($2) exit() } }'
  stap --runtime=user -x $loop -e "$script" main 1
  stap --runtime=user -x $loop -e "$script" main 1
  kill $loop

  mkfifo orders answers reports
  LD_PRELOAD=$SAMPLER ./obedient <orders >answers &
  local program=$!
  exec 5>orders 6<answers
  stap --runtime=user -x $program -e 'global seen probe timer.profile { if (!seen[execname()]++) println(execname()) }' \
    >reports 5>&- &
  exec 7<reports
  burn_until_report
  echo "before the exec: $report"
  echo "exec" >&5
  read -r -u 6
  burn_until_report
  echo "after it: $report"
  exec 5>&-
  wait $!
  echo "the script ends with the process: $?"
}

top_stacks() {
  stap --runtime=user -o top -c "./obedient 'burn 300' >/dev/null" -e 'global s probe timer.profile { s[ubacktrace()] <<< 1 }
    probe end { foreach (b in s- limit 5) { print_ustack(b) println(@count(s[b])) } }'
  awk '/^[0-9]+$/ { exit } $3 !~ /^(0x|__libc_start_call)/ { sub(/\+.*/, "", $3); print $3 }' top | xargs
}

odd_prefix() {
  cp -r "${SAMPLER%/libexec/*}" "a b:c"
  "a b:c/bin/stap" --runtime=user -c "./obedient 'burn 200' >/dev/null" -e 'global n probe timer.profile { n++ }
    probe end { println("from an odd folder: ", n > 10) }'
}

profile() {
  export SPILE_SAMPLER=inside
  shares && flame_graph && descendants && top_stacks && attach && odd_prefix
}
as_ordinary_user profile shares obedient libburner.so
