# $FIXTURES/oblivious behaves the same when it is sampled, a program outlives its profiler, and what cannot be sampled
# gets a clear message.
# shellcheck source=testsuite/host/data/ordinary-user.sh
source "$TEST_DIR/data/ordinary-user.sh"

unnoticed() {
  ./oblivious >plain
  echo "status $?" >>plain
  cat plain
  # shellcheck disable=SC2016
  stap --runtime=user -DMAXACTION=10000 -DMAXBACKTRACE=40 -DMAXSTRINGLEN=1024 -o phases \
    -c './oblivious >sampled; echo "status $?" >>sampled' -e '
    global seen
    probe timer.profile {
      stack = fold_usyms(ubacktrace())
      if (stack =~ ";(in_[a-z_]+)") seen[matched(1)]++
      if (stack =~ ";main;raise_signal;.*;in_handler") seen["the code below a signal handler"]++
      if (stack == "[unknown]") seen["generated code"]++
    }
    probe end { foreach (phase+ in seen) if (seen[phase] >= 5) println(phase, " was sampled") }'
  diff plain sampled && cat phases
}

# Kills stap, staprun or the script's process, while the program is being sampled.
survive() {
  rm -f orders answers reports
  mkfifo orders answers reports
  stap --runtime=user -c 'sh -c "exec ./obedient <orders >answers"' -o reports \
    -e 'global n probe timer.profile { if (execname() == "obedient" && !n++) println(stp_pid()) }' 2>/dev/null &
  local stap=$! staprun script
  exec 7<reports 5>orders 6<answers
  burn_until_report
  staprun=$report
  # shellcheck disable=SC2034 # $1 names the variable.
  script=$(pgrep -P "$staprun" '^stap_')
  kill -KILL "${!1}"
  cat <&7
  wait $stap 2>/dev/null
  while [[ $(ps -o stat= -p "$staprun") == [^Z]* ]]; do sleep 0.05; done
  printf 'burn 100\ncaught\n' >&5
  exec 5>&-
  echo "without $1, the program answers: $(xargs <&6)"
}

refuse() {
  echo "-- $1"
  shift
  "$@" >output 2>messages
  echo "status $?" >>output
  sed -E "s/process [0-9]+/process N/; s/only [0-9]+ times/only N times/; s/[0-9]+ samples/N samples/; s,${HOME%/*},,g" messages
  grep -vx 0 output
}

refusals() {
  stap --runtime=user -p4 -m count -e 'global n probe timer.profile { n++ } probe end { println("sampled: ", n > 10) }' \
    >/dev/null
  echo 'int main(void) { return 0; }' >empty.c
  cc -static empty.c -o static
  refuse "no target" staprun ./count
  refuse "static" staprun ./count -c ./static
  refuse "setuid" staprun ./count -c "/usr/bin/su --version >/dev/null"
  refuse "a bad way" env SPILE_SAMPLER=sideways staprun ./count -c true
  refuse "no sampler" staprun ./count -x $$
  refuse "its own handler" staprun ./count -c "./obedient 'handle 64' 'burn 200' caught"
  refuse "the chosen signal" env SPILE_SAMPLER_SIGNAL=64 staprun ./count -c "./obedient 'handle 64' 'burn 200' caught"
  refuse "another signal" env SPILE_SAMPLER_SIGNAL=40 staprun ./count -c "./obedient 'handle 64' 'burn 200' caught"
  refuse "a bad signal" env SPILE_SAMPLER_SIGNAL=9 staprun ./count -c "./obedient 'burn 1'"
  refuse "a hidden thread" staprun ./count -c "./obedient 'burn 200' hide 'burn 1500'"
  refuse "too fast" stap --runtime=user -c "./obedient 'burn 200'" -o /dev/null \
    -e 'probe timer.profile.freq.hz(5000) { println(1) }'
  refuse "bad frames" /usr/bin/python3 pretender.py stap --runtime=user -DMAXBACKTRACE=4 -e 'probe timer.profile.freq.hz(50) {
    printf("%d %s: %s\n", tid(), tid() == 7 ? execname() : "", fold_usyms(ubacktrace())) print_ubacktrace_brief() }'
}

check() {
  export SPILE_SAMPLER=inside
  unnoticed
  for victim in stap staprun script; do survive $victim; done
  refusals
}
as_ordinary_user check oblivious obedient
