# shellcheck shell=bash
# Runs programs that a sampler could upset, alone and then sampled, and says how each went.

# shellcheck source=testsuite/host/data/ordinary-user.sh
source "$TEST_DIR/data/ordinary-user.sh"

build_counter() {
  stap --runtime=user -p4 -m counter -e '
    global n probe timer.profile { if (probefunc() =~ "^work") n++ }
    probe end { println(n) }' >/dev/null
}

# compare WAY COMMAND: WAY is "inside", "outside", or "protocol" for a profiler that is not Spile.
compare() {
  local way=$1 line="{ $2; echo status \$?; } >result 2>&1" verdict
  sh -c "$line"
  mv result alone
  if [[ $way == protocol ]]; then
    /usr/bin/python3 -B listener.py sh -c "$line"
  else
    SPILE_SAMPLER=$way staprun -o count ./counter -c "$line" 2>messages
    (($(<count) > 0)) && verdict=", sampled" || verdict=", not sampled"
  fi
  diff alone result && echo "$2: the same ($(tail -n 1 result))$verdict"
  [[ $way == protocol ]] || sed -E '/perf_event_paranoid is 2/d; s/, process [0-9]+//; s/^/    /' messages
}

compare_all() {
  local name
  for name in seccomp-{filter,all-threads,strict,hidden,inherited} {tiny,least,full}-alternate-stack coroutine \
    blocked-signals restored-mask own-timer every-signal tracer unshare-after-fork raw-fork no-descriptors; do
    # A session with a profiler that connects takes system calls to end.
    [[ $1/$name == protocol/seccomp-hidden ]] || compare "$1" "./touchy $name"
  done
  compare "$1" "ulimit -l 8192 2>/dev/null; ./touchy locked-memory"
  compare "$1" "./touchy-static plain"
  compare "$1" "./touchy-musl"
  # Which helpers gdb starts under its own eye is its business.
  compare "$1" "gdb -nx -batch -ex run --args ./touchy plain | sed 's/process [0-9]*/process/'" |
    sed -E '/cannot sample "(sh|gdb)"/d'
}

# Each case works for 800 ms of CPU time, which is 80 periods.
count_brief_lives() {
  local name
  stap --runtime=user -p4 -m periods -e '
    global n probe timer.profile.freq.hz(100) { if (probefunc() == "work") n++ }
    probe end { println(n >= 68 && n <= 92 ? "all there" : sprint(n)) }' >/dev/null
  for name in c11-threads sudden-exits; do
    echo "$name: $(SPILE_SAMPLER=$1 staprun ./periods -c "./touchy $name" 2>/dev/null)"
  done
}

# So many that even a short wait in each would pass the test's time limit.
many_programs() { echo "seq 300 | xargs -n 1 true"; }

# Programs start, work and end while staprun and the script are stopped, and then while nobody reads their output.
outrun_staprun() {
  local -x SPILE_SAMPLER=$1
  local programs runner script
  programs="$(many_programs); ./touchy raw-fork; ./obedient 'visit 50 ./libburner.so'"
  stap --runtime=user -p4 -m talker -e 'probe timer.profile { for (i = 0; i < 100; i++) printf("%1000d\n", i) }' >/dev/null
  mkfifo step unread

  staprun -o /dev/null ./talker -c "echo >step; read _ <step; ($programs) >/dev/null; echo >step" 2>/dev/null &
  runner=$!
  read -r <step
  script=$(pgrep -P $runner -x talker)
  kill -STOP $runner "$script"
  echo >step
  read -r <step
  kill -CONT $runner "$script"
  wait $runner
  echo "staprun was stopped: status $?"

  exec 5<>unread
  staprun ./talker -c "(./touchy plain; $programs) >/dev/null; echo >step" >unread 2>/dev/null 5>&- &
  runner=$!
  read -r <step
  exec 6<unread 5>&-
  cat <&6 >/dev/null
  wait $runner
  echo "its output was blocked: status $?"
}

# with_touchy_programs FUNCTION [FIXTURE...]
with_touchy_programs() {
  as_ordinary_user "$1" touchy touchy-static touchy-musl obedient libburner.so "${@:2}"
}
